"""One table for a page: its bundled example, or the user's own file."""

from adaptive_core.data.cohort import Cohort


def cohort_input(key: str, example: Cohort, *, continuous_outcome: bool = False) -> Cohort:
    return example
