"""The simulation study of choosing predictors, beside its published figures.

With no options it prints the recorded run. `--out DIR` runs or resumes one, and `--record`
then makes that the run which the dashboard opens on.
"""

import argparse
from pathlib import Path

from adaptive_core.simulation.runner import run_experiment
from adaptive_core.simulation.selection_design import SWEEPS, selection_experiment
from adaptive_core.simulation.store import RECORDED_FOLDER, load_run, pack_run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--replicates", type=int, default=10)
    parser.add_argument("--sweeps", type=int, default=SWEEPS)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    if options.out:
        command = (
            "python -m benchmarks.selection_study --out DIR "
            f"--replicates {options.replicates} --sweeps {options.sweeps}"
        )
        experiment = selection_experiment(sweeps=options.sweeps)
        run_experiment(
            experiment, options.out, options.replicates, workers=options.workers, command=command
        )
        if options.record:
            pack_run(load_run(options.out), RECORDED_FOLDER / "selection.json.gz")


if __name__ == "__main__":
    main()
