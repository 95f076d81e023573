"""Run the borrowing study."""

from collections.abc import Iterable
from pathlib import Path

from adaptive_core.borrowing.priors.prior import DEFAULT_SEED
from adaptive_core.simulation.grid import Grid
from adaptive_core.simulation.replicate import BORROWING_PRIORS, methods_of
from adaptive_core.simulation.results import Simulation, load_simulation
from adaptive_core.simulation.runner import run_experiment
from adaptive_core.simulation.scenarios import PAPER_N_CURR, PAPER_N_HIST, PAPER_SCENARIOS, Scenario
from adaptive_core.simulation.store import MANIFEST, read_manifest


def simulate(
    out: str | Path,
    scenarios: Iterable[str | Scenario] | str | Scenario = tuple(PAPER_SCENARIOS),
    *,
    n_hist: Iterable[int] | int = PAPER_N_HIST,
    n_curr: Iterable[int] | int = PAPER_N_CURR,
    replicates: int = 20,
    seed: int = DEFAULT_SEED,
    projection: str = "linear",
    methods: Iterable[str] | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Simulation:
    """Fit each method to data sets of each scenario and pair of sample sizes.

    Args:
        out: The run's folder. Use it again to resume or extend the run.
        scenarios: "b1" to "b10" from the paper, "drift-all", "drift-one" or "drift-reversed", or a
            `Scenario` of your own.
        n_hist: Historical sample sizes.
        n_curr: Current sample sizes.
        replicates: Data sets for each cell.
        seed: The same seed gives the same numbers.
        projection: How P is found: "linear" or "imputed".
        methods: The priors to set against the horseshoe. By default a new run has "nab", "sab",
            "drift" and "power", and a run that is taken up again keeps its own.
        workers: Local processes; by default, and at most, one a core.
        scheduler: The address of a Dask cluster to run on instead.
    Returns:
        The `rows`, `summary()` and `failures`. They do not depend on where the work ran.
    Example:
        >>> ac.simulate("runs/mine", ["b2"], n_hist=400, n_curr=100, replicates=5).summary()
    """
    if methods is None:
        is_begun = (Path(out) / MANIFEST).exists()
        methods = methods_of(read_manifest(Path(out))["settings"]) if is_begun else BORROWING_PRIORS
    grid = Grid.of(scenarios, n_hist, n_curr, seed, projection, methods)
    run_experiment(
        grid.experiment(),
        out,
        replicates,
        workers=workers,
        scheduler=scheduler,
        command=grid.command(out, replicates),
    )
    return load_simulation(out).where(replicate=range(1, replicates + 1))
