"""Array type aliases."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray


def finite_array(value: Any) -> NDArray[np.float64]:
    array = np.array(value, dtype=float)
    if not array.size or not np.isfinite(array).all():
        raise ValueError("it holds something other than numbers")
    return array


class _FromLists:
    """Tells pydantic how to read an `Array` field of any dataclass from a saved file."""

    @staticmethod
    def __get_pydantic_core_schema__(*_: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(finite_array)


Array: TypeAlias = Annotated[NDArray[np.floating[Any]], _FromLists]
IntArray: TypeAlias = NDArray[np.integer[Any]]
