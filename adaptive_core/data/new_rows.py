"""Read new patients for a model whose variables are already fixed."""

import numpy as np

from adaptive_core.data.design import Design
from adaptive_core.data.tables import Source, read_table
from adaptive_core.numerics.types import Array


def read_values(design: Design, source: Source) -> Array:
    rows = read_table(source)
    return np.column_stack(
        [
            rows[v.name].astype(object).map({level: i for i, level in enumerate(v.levels)})
            if v.is_category
            else rows[v.name]
            for v in design.variables
        ]
    ).astype(float)
