"""One file for each prior. A subclass of `PriorKind` in this folder is offered everywhere."""

import importlib
import pkgutil
from collections.abc import Collection

from adaptive_core.borrowing.priors.kinds.kind import PriorKind

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")

KINDS = {kind.key: kind() for kind in sorted(PriorKind.__subclasses__(), key=lambda k: k.rank)}


def named(keys: Collection[str]) -> str:
    *others, last = (KINDS[key].name for key in keys)
    return f"{', '.join(others)} and {last}" if others else last


def whose_priors(keys: Collection[str] = KINDS) -> str:
    """Sentences that say which of these priors are published, and which are our own."""
    groups = {
        "from Boonstra and Barbaro's paper": [key for key in keys if KINDS[key].is_published],
        "this software's own": [key for key in keys if not KINDS[key].is_published],
    }
    return " ".join(
        f"{named(group)} {'are' if len(group) > 1 else 'is'} {whose}."
        for whose, group in groups.items()
        if group
    )
