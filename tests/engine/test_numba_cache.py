"""A fault in Numba's cache costs a compilation, never the result."""

import runpy

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

SOURCE = """
from adaptive_core.numerics.compiling import cached_njit

@cached_njit()
def times(factor, x):
    return factor * x

@cached_njit()
def double(x):
    return times(len((x, x)), x)
"""


@pytest.fixture
def was_cached(tmp_path, monkeypatch):
    """Defines and calls the function afresh, as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling.py").write_text(SOURCE)

    def call():
        double = runpy.run_module("doubling", run_name=__name__)["double"]
        assert double(4) == 8
        return bool(double.stats.cache_hits)

    return call


def damage(folder, files):
    for file in folder.rglob(files):
        file.write_bytes(file.read_bytes()[:40])


def full_disk(*_):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_file_is_replaced(was_cached, tmp_path, files):
    assert [was_cached(), was_cached()] == [False, True]
    damage(tmp_path, files)
    assert [was_cached(), was_cached()] == [False, True]


def test_a_full_disk_leaves_even_a_damaged_function_uncached(was_cached, tmp_path, monkeypatch):
    was_cached()
    damage(tmp_path, "*.nbi")
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full_disk)
    assert [was_cached(), was_cached()] == [False, False]


def test_a_disk_that_fills_while_saving_never_brings_back_older_code(was_cached, tmp_path):
    source = tmp_path / "doubling.py"
    source.write_text(SOURCE.replace("factor * x", "factor + x + 3"))
    assert runpy.run_module("doubling", run_name=__name__)["double"](4) == 9
    source.write_text(SOURCE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", full_disk)
        assert not was_cached()
    assert [was_cached(), was_cached()] == [False, True]
