"""Fill Numba's cache. `make test` does so while Stan compiles, when a core would be idle."""

import numpy as np

import adaptive_core as ac
from adaptive_core.default_priors.linear.chains import load_sampler
from adaptive_core.default_priors.selection.chain import compile_sampler


def main():
    compile_sampler()
    load_sampler()
    answers = 1.0 * (np.random.default_rng(0).random((12, 5)) < 0.5)
    brief = {"chains": 1, "draws": 30}
    ac.fit_factors(answers, factors=2, **brief)
    ac.fit_factors(answers.cumsum(axis=0), factors=2, **brief)
    ac.fit_irt(answers, "2pl-dp", **brief)
    ac.compare_geometries(answers, **brief)


if __name__ == "__main__":
    main()
