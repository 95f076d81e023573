"""The priors that a conclusion is tried under, and words for those at which it changes."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptive_core.borrowing.priors.prior import PRESETS, SLIDER_RANGES, Prior
from adaptive_core.borrowing.sensitivity.sweep import NARROWEST_PHI_SD, SETTINGS, axis

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Path:
    """The `rows` of a sweep along one `setting`, in order, with the settings in `held` fixed."""

    setting: str
    rows: list[int]
    held: str = ""


def corners(prior: Prior) -> list[Prior]:
    """The ends of all four ranges together, and phi fixed at either end."""
    ends = [{"phi_mean": end, "phi_sd": NARROWEST_PHI_SD} for end in SLIDER_RANGES["phi_mean"]]
    trusts = [*ends, PRESETS["agnostic"]] if prior.borrows else [{}]
    box = itertools.product(trusts, SLIDER_RANGES["c"], SLIDER_RANGES["d"])
    fixed = [prior.with_settings(**end | {"phi_sd": 0}) for end in ends] if prior.borrows else []
    return fixed + [prior.with_settings(**trust, c=c, d=d) for trust, c, d in box]


def firm_trusts(prior: Prior, count: int) -> list[Prior]:
    """phi_mean over its range at the narrowest phi_sd, since under a wide one it does nothing."""
    means = axis("phi_mean", count) if prior.borrows else []
    return [prior.with_settings(phi_mean=mean, phi_sd=NARROWEST_PHI_SD) for mean in means]


def _stretches(rows: list[int], sure: Mask, likely: Mask, undecided: Mask) -> Iterator[list[int]]:
    """Each stretch where a change is `likely` throughout, and `sure` somewhere.

    Those parted only by `undecided` rows are one change, which noise has broken up. Of these, only
    the ones that reach an end of the range are given, or else the longest.
    """
    for _, run in itertools.groupby(rows, (likely | undecided).__getitem__):
        parts = (list(part) for _, part in itertools.groupby(run, likely.__getitem__))
        found = [part for part in parts if sure[part].any()]
        at_ends = [part for part in found if part[0] == rows[0] or part[-1] == rows[-1]]
        yield from at_ends or sorted(found, key=len)[-1:]


def changes_along(
    path: Path, points: pd.DataFrame, sure: Mask, likely: Mask, undecided: Mask
) -> Iterator[str]:
    """Words for each stretch of `path` over which a conclusion changes."""
    values = points[path.setting]
    for rows in _stretches(path.rows, sure, likely, undecided):
        low, high = values[rows[0]], values[rows[-1]]
        from_start, to_end = rows[0] == path.rows[0], rows[-1] == path.rows[-1]
        if low == high:
            where = f"at {low:g}"
        elif from_start == to_end:
            where = f"from {low:g} to {high:g}"
        else:
            where = f"below {high:g}" if from_start else f"above {low:g}"
        yield f"{path.setting} {where}" + (f" with {path.held}" if path.held else "")


def changes_at(priors: Sequence[Prior], own: Prior) -> list[str]:
    """The settings by which `priors` differ from `own`; those that differ in one are joined."""
    groups: list[dict[str, tuple[float, ...]]]
    groups = [{name: (getattr(prior, name),) for name in SETTINGS} for prior in priors]
    for name in ("d", "c", "phi_mean"):
        joined: dict[object, dict[str, tuple[float, ...]]] = {}
        for group in groups:
            rest = tuple(values for other, values in group.items() if other != name)
            joined.setdefault(rest, group | {name: ()})[name] += group[name]
        groups = list(joined.values())
    clauses = []
    for group in groups:
        first, *others = (
            f"{name} at {' or '.join(f'{value:g}' for value in values)}"
            for name, values in group.items()
            if values != (getattr(own, name),)
        )
        clauses.append(f"{first} with {' and '.join(others)}" if others else first)
    return clauses
