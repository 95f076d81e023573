"""One file for each kind of outcome."""

from adaptive_core.families.binary import Binary
from adaptive_core.families.continuous import Continuous
from adaptive_core.families.family import Family, with_intercept
from adaptive_core.families.survival import Survival

FAMILIES: dict[str, type[Family]] = {family.link: family for family in Family.__subclasses__()}
__all__ = ["FAMILIES", "Binary", "Continuous", "Family", "Survival", "with_intercept"]
