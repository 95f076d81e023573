"""Background work, shared by content, cached within a bound, and cancelled when unwanted."""

import inspect
import logging
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4
from weakref import WeakSet

import joblib

from adaptive_core.engine.memo import CACHE_BYTES, arguments_key, bounded_cache
from adaptive_core.errors import AdaptiveBayesError, Cancelled
from adaptive_core.progress import Monitor, monitored

_REAP_SECONDS = 1.0


@dataclass(eq=False)
class Job:
    key: str
    monitor: Monitor = field(default_factory=Monitor)
    finished: threading.Event = field(default_factory=threading.Event)
    result: Any = None
    error: BaseException | None = None


def content_key(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """A hash of a call. A page defines its functions anew on each run, so they go by name."""
    plain = inspect.unwrap(function)
    code = getattr(plain, "__code__", None)
    name = [plain.__module__, plain.__qualname__, code and code.co_filename]
    if "<" in plain.__qualname__:
        # A lambda or an inner function shares its name with others, so it matches only itself.
        name.append(vars(plain).setdefault("identity", uuid4().hex))
    return str(joblib.hash((name, arguments_key(function, args, kwargs))))


class JobBoard:
    """Each waiter holds one job. A job that no waiter holds is cancelled."""

    def __init__(self, is_present: Callable[[Any], bool], cache_bytes: int = CACHE_BYTES) -> None:
        self._is_present = is_present
        self._lock = threading.RLock()
        self._held: dict[Hashable, Job] = {}
        self._done = bounded_cache(cache_bytes)
        _boards.add(self)
        threading.Thread(target=self._reap, daemon=True).start()

    def request(self, waiter: Hashable, key: str, work: Callable[[], Any]) -> Job:
        """The job for `key`, started if need be. `waiter` lets go of the one it held."""
        with self._lock:
            job = self._held.get(waiter)
            if job is not None and job.key == key:
                return job
            shared = (j for j in self._held.values() if j.key == key and j.error is None)
            job = self._done.get(key) or next(shared, None)
            if job is None:
                job = Job(key)
                threading.Thread(target=self._run, args=(job, work), daemon=True).start()
            self.release(lambda other: other == waiter)
            self._held[waiter] = job
            return job

    def held_by(self, waiter: Hashable) -> Job | None:
        return self._held.get(waiter)

    def release(self, which: Callable[[Any], bool]) -> None:
        with self._lock:
            dropped = [self._held.pop(waiter) for waiter in list(self._held) if which(waiter)]
            for job in dropped:
                if job not in self._held.values():
                    job.monitor.cancelled.set()

    def _run(self, job: Job, work: Callable[[], Any]) -> None:
        try:
            with monitored(job.monitor):
                job.result = work()
            with self._lock, suppress(ValueError):  # The cache refuses a result too large for it.
                self._done[job.key] = job
        except (AdaptiveBayesError, Cancelled) as error:
            job.error = error
        except Exception as error:
            # Executors take no more work once Python is exiting, as when a server is stopped.
            if not str(error).startswith("cannot schedule new futures"):
                logging.getLogger(__name__).exception("A background job failed")
            job.error = error
        finally:
            job.finished.set()

    def _reap(self) -> None:
        while True:
            time.sleep(_REAP_SECONDS)
            self.release(lambda waiter: not self._is_present(waiter))


_boards: WeakSet[JobBoard] = WeakSet()


def cancel_all() -> None:
    for board in list(_boards):
        board.release(lambda _: True)
