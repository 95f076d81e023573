"""The studies that the borrowing benchmarks run on."""

import argparse
from pathlib import Path

from adaptive_core import Study
from tests.cases import CASES, reference_study, simulated_study


def add_cases_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, help="the folder that holds the reference cases/")
    parser.add_argument("--only", nargs="+", help="names of the studies to run")


def chosen_studies(arguments: argparse.Namespace) -> dict[str, Study]:
    """The five reference cases if their folder is given, and two that the sampler never met."""
    studies = {
        case: reference_study(arguments.data, case) for case in (CASES if arguments.data else ())
    }
    studies["fresh-small"] = simulated_study([0.7, -0.4, 0.2], [0.6, 0, 0], n=120, seed=101)
    studies["fresh-sparse"] = simulated_study(
        [0.9, 0.5, -0.5, 0, 0, 0, 0], [0.8, -0.4] + [0] * 6, n=250, n_old=2500, seed=102
    )
    return {name: study for name, study in studies.items() if name in (arguments.only or [name])}
