"""Clear what was worked out from a tab's rows."""

import gc
import sys
import threading
from collections.abc import Callable

from adaptive_core.engine.jobs import Job, JobBoard
from adaptive_core.engine.memo import forget_all

_READERS = ("adaptive_core.files.", "adaptive_core.study.")
_boards: list["TabBoard"] = []


def _only_filled_caches(job: Job) -> bool:
    return job.finished.is_set() and job.result is None and job.error is None


class TabBoard(JobBoard):
    """A board whose waiters each have a `tab`."""

    def __init__(self, is_present: Callable[[str], bool]) -> None:
        super().__init__(lambda waiter: is_present(waiter.tab))
        _boards.append(self)

    def release_tab(self, tab: str) -> list[Job]:
        """Let go of the tab's jobs, and return those that are cancelled by it."""
        with self._lock:
            before = set(self._held.values())
            self.release(lambda waiter: waiter.tab == tab)
            return list(before - set(self._held.values()))

    def forget_finished(self) -> None:
        with self._lock:
            self._done.clear()
            self.release(lambda waiter: _only_filled_caches(self._held[waiter]))


def _clear_caches() -> None:
    """Caches are shared by content, so all of them go. What other tabs are showing stays."""
    for board in _boards:
        board.forget_finished()
    forget_all()
    # The readers remember the texts of cells.
    for name, module in list(sys.modules.items()):
        if name.startswith(_READERS):
            for value in list(vars(module).values()):
                # A cache with no bound holds constants, such as the examples.
                if hasattr(value, "cache_parameters") and value.cache_parameters()["maxsize"]:
                    value.cache_clear()


def forget_results(tab: str) -> None:
    stopping = [job for board in _boards for job in board.release_tab(tab)]
    _clear_caches()

    def clear_once_stopped() -> None:
        running = [job.finished for job in stopping if not job.finished.is_set()]
        stopping.clear()
        for finished in running:
            finished.wait()
        if running:
            _clear_caches()
        gc.collect()

    threading.Thread(target=clear_once_stopped, daemon=True).start()
