import shlex

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from adaptive_core.errors import InputError
from adaptive_core.simulation.grid import Grid, parse_sizes
from adaptive_core.simulation.number_lists import listed, parse_numbers
from adaptive_core.simulation.scenarios import PAPER_SCENARIOS, Scenario


def test_the_papers_scenarios_have_its_sizes_and_sums():
    found = [
        (len(s.original), len(s.added), round(sum(s.original), 6), round(sum(s.added), 6))
        for s in PAPER_SCENARIOS.values()
    ]
    assert found == [
        *[(4, 2, 2, 1), (4, 2, 1.5, 1.5), (4, 2, 0.5, -1.5), (4, 2, 1, 2), (4, 2, 1, -2)],
        *[(11, 11, 3.75, 4), (5, 20, 1, 4), (20, 5, 4, 1), (5, 45, 3, 5), (5, 95, 3, 5)],
    ]


def test_predictors_have_the_moments_of_signed_normals():
    x = Scenario("odd", (0, 0, 0), (0, 0, 0)).current(100_000, np.random.default_rng(1)).x
    assert [set(column) == {-1, 1} for column in x.T] == [True, True, False] * 2
    expected = {(2, 5): 0.2, (0, 2): 0.2 * np.sqrt(2 / np.pi), (0, 3): 2 / np.pi * np.arcsin(0.2)}
    for (i, j), correlation in expected.items():
        assert np.mean(x[:, i] * x[:, j]) == pytest.approx(correlation, abs=0.012)
    assert x.std(axis=0) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("scenario", "era", "expected"),
    [
        (PAPER_SCENARIOS["b3"], "current", [-2, 1, -0.5, 0, 0, -0.5, -1]),
        (Scenario("moved", (1, 0.5), drift=(-1.5, 0.25)), "historical", [-1, -0.5, 0.75]),
        (Scenario("moved", (1, 0.5), drift=(-1.5, 0.25)), "current", [-2, 1, 0.5]),
    ],
)
def test_maximum_likelihood_recovers_each_eras_truth(scenario, era, expected):
    rows = getattr(scenario, era)(40_000, np.random.default_rng(2))
    fitted = sm.Logit(rows.y, sm.add_constant(rows.x)).fit(disp=False)
    assert (np.abs(fitted.params - expected) < 4 * fitted.bse).all()


def test_unrecorded_predictors_still_act_on_historical_patients():
    rows = Scenario("hidden", (0,), (2,)).historical(1000, np.random.default_rng(3))
    assert rows.x.shape == (1000, 1)
    assert set(np.log(rows.risk / (1 - rows.risk)).round(9)) == {-3, 1}


def test_a_larger_sample_extends_a_smaller():
    small, large = (PAPER_SCENARIOS["b6"].current(n, np.random.default_rng(4)) for n in (50, 200))
    np.testing.assert_allclose(small.x, large.x[:50])
    np.testing.assert_array_equal(small.y, large.y[:50])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Scenario("a", ()), "at least one original"),
        (lambda: Scenario(" ", (1,)), "needs a name"),
        (lambda: Scenario("a", (float("nan"),)), "log odds from"),
        (lambda: Scenario("a", "1,2"), "log odds from"),
        (lambda: Scenario("a", (1, 1, 1), drift=(1, 1)), "each of the 3"),
        (lambda: Scenario("a", (1, 1, 1), correlation=-0.5), "between -0.5 and 1"),
        (lambda: Scenario("a", (0,) * 201), "at most 200"),
        (lambda: Grid.of("b11"), "no scenario"),
        (lambda: Grid.of([]), "at least one scenario"),
        (lambda: Grid.of(Scenario("b1", (1,))), "Another scenario"),
        (lambda: Grid.of(n_curr=5), "from 10 to 100,000"),
        (lambda: Grid.of(n_hist=[]), "from 1 to 8 sizes"),
        (lambda: Grid.of(projection="cubic"), "linear, imputed"),
        (lambda: parse_sizes("sizes", "100.5"), "whole number"),
        (lambda: parse_sizes("sizes", "1, 600"), "from 10"),
        (lambda: parse_numbers("drift", "1, two"), "two"),
    ],
)
def test_bad_designs_are_refused_by_name(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_lists_are_read_as_people_type_them():
    assert parse_numbers("x", " 1; −0.5  0x3, 2×2, ") == (1, -0.5, 0, 0, 0, 2, 2)
    with pytest.raises(InputError, match="decimal point"):
        parse_numbers("x", "0,5; 0,25")


@pytest.mark.parametrize("tight", [False, True])
@pytest.mark.parametrize("text", ["0,5", "-0,25", "1,05", "0,5x4", "0,5,0,5", "1, 0,5", "0,5 1"])
def test_a_decimal_comma_is_never_read_as_two_coefficients(text, tight):
    with pytest.raises(InputError, match="decimal point"):
        parse_numbers("x", text, tight=tight)


def test_only_a_command_line_takes_whole_numbers_without_spaces_for_a_list():
    assert parse_numbers("x", "1,1,0", tight=True) == (1, 1, 0)
    assert parse_sizes("x", "50,100", tight=True) == (50, 100)
    assert parse_numbers("x", "1,0.5,0,5") == (1, 0.5, 0, 5)
    for parse, text in [(parse_numbers, "1,5"), (parse_sizes, "50,100")]:
        with pytest.raises(InputError, match="ambiguous"):
            parse("x", text)


@pytest.mark.parametrize("tight", [False, True])
@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        *((text, (1600,)) for text in ("1,600", "1.600", "1 600", "1'600", "1\u202f600")),
        *((text, (10_000,)) for text in ("10,000", "10.000", "10 000")),
        *(
            (text, (100, 400, 1600))
            for text in ("100, 400, 1,600", "100,400,1600", "100,400,1,600")
        ),
        ("200, 12,500, 100,000", (200, 12_500, 100_000)),
        ("12.500", (12_500,)),
        ("100,200", (100, 200)),
        ("50 100", (50, 100)),
    ],
)
def test_sizes_may_have_a_thousands_mark(text, sizes, tight):
    assert parse_sizes("x", text, tight=tight) == sizes


@given(st.lists(st.sampled_from([0.0, -1.0, 0.25, 5.0, 1e-7]) | st.floats(-20, 20)), st.booleans())
def test_a_list_reads_back(numbers, short):
    assert parse_numbers("x", listed(numbers, short=short), tight=not short) == tuple(numbers)


def test_the_order_of_the_cells_does_not_matter():
    assert Grid.of(["B10", "b2", "b2"], [400, 100]) == Grid.of(["b2", "b10"], [100, 400])


def test_the_command_names_only_what_differs_from_the_paper():
    words = shlex.split(Grid.of().command("my runs", 80))
    assert words[2:] == ["--out", "my runs", "--replicates", "80", "--seed", "1"]
