"""How the sampler's functions are compiled.

Numba's cache watches an entry's own file alone: after editing what it calls, touch sweeps.py.
"""

from typing import Any

import numpy as np
from numba import njit

from adaptive_core.numerics.compiling import cached_njit

# `fastmath` lets sums use vector instructions, while infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
}

entry = cached_njit(**_OPTIONS)
# For functions that only compiled code may call. Their Python wrappers would take long to build.
inner = njit(**dict[str, Any](_OPTIONS, no_cpython_wrapper=True))

# Start a count from this: Numba would compile each callee once more for a literal 0.
ZERO: Any = np.int64(0)
