"""How the sampler's functions are compiled.

Numba's cache watches an entry's own file alone: after editing what it calls, touch sweeps.py.
"""

from typing import Any

import numpy as np
from numba import njit

from adaptive_core.numerics.compiling import FAST_SUMS

# For functions that only compiled code may call. Their Python wrappers would take long to build.
inner = njit(**dict[str, Any](FAST_SUMS, no_cfunc_wrapper=True, no_cpython_wrapper=True))

# Start a count from this: Numba would compile each callee once more for a literal 0.
ZERO: Any = np.int64(0)
