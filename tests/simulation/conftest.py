import pytest

from adaptive_core.simulation.scenarios import Scenario
from adaptive_core.simulation.simulate import simulate


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """A real run in which history is right in one scenario, and backwards in the other."""
    arguments = {
        "scenarios": ["b1", Scenario("backwards", (1, 1), drift=-2, current_intercept=-1)],
        "n_hist": 400,
        "n_curr": 100,
        "replicates": 2,
    }
    folder = tmp_path_factory.mktemp("study") / "run"
    return folder, arguments, simulate(folder, **arguments, workers=1)
