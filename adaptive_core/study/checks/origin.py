"""A mark by which an exported model recognizes its cohort, though not any one patient of it.

Each patient whose predictors are unique sets one bit of a table, and then a fifth of all the bits
are flipped at random. A dozen patients together stand out from that noise. For one patient, even
somebody who has every predictor's value learns at most odds of 4 to 1, and nothing of the outcome.
"""

import base64
import hashlib
import re
import zlib
from collections.abc import Mapping

import numpy as np

from adaptive_core.design.variables import Variable
from adaptive_core.files.categories import level_key, yes_level
from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import key
from adaptive_core.numerics.types import Array
from adaptive_core.study.checks.coincidence import row_keys

_BITS, _FLIPPED = 16_392, 0.2
_MOST_PATIENTS = 1500
_STANDARD_ERRORS = 4.5
# A spreadsheet's cell holds 32,767 characters.
_LONGEST = 30_000
_MARK = re.compile(
    r"v1:((?:[0-9a-f]{8})+):([1-9]\d{0,8}):(\d{1,7}):([0-9a-f]{16})"
    rf":([A-Za-z0-9_-]{{{_BITS // 6}}})"
)


def _code(text: str) -> int:
    return zlib.crc32(key(text).encode())


def _portable(variable: Variable, values: Array) -> Array:
    """Values that depend neither on the order of the levels nor on the file's precision."""
    if variable.is_category:
        yes = yes_level(variable.levels)
        numbers = [parse_number(level) for level in variable.levels]
        codes = [
            level == yes if yes else _code(level_key(level)) if number is None else number
            for level, number in zip(variable.levels, numbers, strict=True)
        ]
        values = np.array([*codes, np.nan])[np.nan_to_num(values, nan=-1).astype(int)]
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(float)


def _digest(keys: np.ndarray, y: Array, purpose: bytes) -> str:
    rows = np.sort(keys + (y == 1).astype(np.uint64)).astype("<u8")
    return hashlib.sha256(purpose + rows.tobytes()).hexdigest()


def _cells(distinct: np.ndarray, step: int) -> np.ndarray:
    """The bits of one row in `step`, chosen by its values so that any file chooses the same."""
    kept = distinct[(distinct >> np.uint64(32)) % np.uint64(step) == 0]
    return np.unique(kept % np.uint64(_BITS)).astype(int)


def mark_of(variables: tuple[Variable, ...], values: Array, y: Array, earlier: str = "") -> str:
    """The cohort's mark, and then as many as fit of the `earlier` ones that it builds on."""
    names = [_code(variable.name) for variable in variables]
    keys = row_keys(list(map(_portable, variables, values.T)), names)
    distinct, counts = np.unique(keys, return_counts=True)
    alone = distinct[counts == 1]
    step = 1 + len(alone) // _MOST_PATIENTS
    # The noise is seeded by all the rows, so that it repeats but only their holder can undo it.
    bits = np.random.default_rng(int(_digest(keys, y, b"noise"), 16)).random(_BITS) < _FLIPPED
    bits[_cells(alone, step)] ^= True
    # Good and Turing's chance, in millionths, that another patient equals one who is alone here.
    twins = min(10**6, round(1e6 * (2 * (counts == 2).sum() + 1) / len(keys)))
    table = base64.urlsafe_b64encode(np.packbits(bits).tobytes()).decode()
    whole = _digest(keys, y, b"whole")[:16]
    own = f"v1:{''.join(f'{name:08x}' for name in names)}:{step}:{twins}:{whole}:{table}"
    marks = [own, *(mark[0] for mark in _MARK.finditer(earlier))]
    return " ".join(np.array(marks)[np.cumsum([len(mark) + 1 for mark in marks]) < _LONGEST])


def _matches(mark: re.Match[str], keys: np.ndarray, y: Array) -> bool:
    step, twins, distinct = int(mark[2]), int(mark[3]) / 1e6, np.unique(keys)
    if len(distinct) >= 4 and _digest(keys, y, b"whole").startswith(mark[4]):
        return True
    bits = np.unpackbits(np.frombuffer(base64.urlsafe_b64decode(mark[5]), np.uint8))
    cells = _cells(distinct, step)
    free = 1 - len(cells) / _BITS
    excess = bits[cells].sum() - len(cells) * bits.mean()
    by_chance = 1.5 * twins * len(keys) / step * (1 - 2 * _FLIPPED) * free
    return bool(excess - by_chance > _STANDARD_ERRORS * np.sqrt(len(cells) * bits.var() * free) > 0)


def is_marked(
    origin: str, variables: tuple[Variable, ...], values: Array, y: Array, match: Mapping[str, str]
) -> bool:
    """Whether these rows include many of a marked cohort. `match` has new names by old ones."""
    positions = {_code(variable.name): at for at, variable in enumerate(variables)}
    positions |= {
        _code(old): positions[_code(new)] for old, new in match.items() if _code(new) in positions
    }
    for mark in _MARK.finditer(origin):
        names = [int(name, 16) for name in re.findall(".{8}", mark[1])]
        if all(name in positions for name in names):
            columns = [
                _portable(variables[at], values[:, at]) for at in map(positions.__getitem__, names)
            ]
            if _matches(mark, row_keys(columns, names), y):
                return True
    return False
