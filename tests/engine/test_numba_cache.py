"""A fault in Numba's cache costs a compilation, never the result."""

import runpy

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

SOURCE = """
from adaptive_core.numerics.compiling import cached_njit

@cached_njit()
def double(x):
    return 2 * x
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


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_file_is_replaced(was_cached, tmp_path, files):
    assert [was_cached(), was_cached()] == [False, True]
    (file,) = tmp_path.rglob(files)
    file.write_bytes(file.read_bytes()[:40])
    assert [was_cached(), was_cached()] == [False, True]


def test_a_full_disk_leaves_the_function_uncached(was_cached, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full_disk)
    assert [was_cached(), was_cached()] == [False, False]
