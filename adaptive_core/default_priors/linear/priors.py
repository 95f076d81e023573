"""The names of the priors. Nothing heavy is imported here, so commands can list them."""

from enum import StrEnum
from typing import TypeVar

from adaptive_core.errors import check_choice

DEFAULT_SAMPLES = 20_000
TREE_DEPTH = 5
LEAVES = 2**TREE_DEPTH

Choice = TypeVar("Choice", bound=StrEnum)


class FactorPrior(StrEnum):
    """A way to give a Bayes factor a proper prior."""

    pep = "pep"
    ep = "ep"
    intrinsic = "intrinsic"
    g = "g"
    aibf = "aibf"
    gibf = "gibf"
    mibf = "mibf"

    @property
    def trains_on_real_rows(self) -> bool:
        return self in (FactorPrior.aibf, FactorPrior.gibf, FactorPrior.mibf)


class ShrinkagePrior(StrEnum):
    g = "g"
    hyper_g_n = "hyper-g-n"
    horseshoe = "horseshoe"
    directional_g = "directional-g"
    correlated = "correlated"
    polya_tree = "polya-tree"


class Mixing(StrEnum):
    """The distribution of each of the directional g-prior's local scales."""

    hyper_g_n = "hyper-g-n"
    half_cauchy = "half-cauchy"


class ModelPrior(StrEnum):
    beta_binomial = "beta-binomial"
    uniform = "uniform"


TITLES: dict[str, str] = {
    "pep": "Power-expected-posterior",
    "ep": "Expected-posterior",
    "intrinsic": "Intrinsic prior",
    "aibf": "Arithmetic intrinsic",
    "gibf": "Geometric intrinsic",
    "mibf": "Median intrinsic",
    "g": "g-prior",
    "hyper-g-n": "Hyper-g/n",
    "horseshoe": "Horseshoe",
    "directional-g": "Directional g",
    "correlated": "Correlated",
    "polya-tree": "Pólya tree",
}


def choose(kind: type[Choice], value: str, setting: str) -> Choice:
    check_choice(setting, value, list(kind))
    return kind(value)
