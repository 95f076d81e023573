"""Progress and cancellation. Both follow the calling context, so no function passes them on."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from adaptive_core.errors import Cancelled

T = TypeVar("T")


@dataclass
class Monitor:
    """What an observer sees of some work, and the switch that stops it."""

    fraction: float = 0.0
    label: str = ""
    partial: Any = None
    cancelled: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class _Scope:
    monitor: Monitor
    advance: Callable[[float], None]
    stops: tuple[threading.Event, ...]
    labelled: bool = False


_scope: ContextVar[_Scope | None] = ContextVar("progress", default=None)


def _scope_of(monitor: Monitor) -> _Scope:
    def advance(fraction: float) -> None:
        monitor.fraction = max(monitor.fraction, min(fraction, 1.0))

    return _Scope(monitor, advance, (monitor.cancelled,))


def _current() -> _Scope:
    return _scope.get() or _scope_of(Monitor())


@contextmanager
def _entered(scope: _Scope) -> Iterator[None]:
    restored = _scope.get()
    _scope.set(scope)
    try:
        yield
    except GeneratorExit:
        # A loop that an error ended is closed when it is collected: later, and in any thread.
        if _scope.get() is not scope:
            restored = _scope.get()
        raise
    finally:
        _scope.set(restored)


@contextmanager
def monitored(monitor: Monitor) -> Iterator[None]:
    """Send the progress of everything inside to `monitor`."""
    with _entered(_scope_of(monitor)):
        yield


def report(fraction: float | None = None, label: str | None = None) -> None:
    """Say how far the enclosing span has come. Raises `Cancelled` once the work is unwanted."""
    scope = _scope.get()
    if scope is None:
        return
    if any(stop.is_set() for stop in scope.stops):
        raise Cancelled
    if fraction is not None:
        scope.advance(fraction)
    if label is not None and not scope.labelled:
        scope.monitor.label = label


def publish(partial: Any) -> None:
    """Offer a result that can be shown while the rest is computed."""
    _current().monitor.partial = partial


@contextmanager
def announce(label: str) -> Iterator[None]:
    """Show `label` over any other for a while: a long wait needs its own explanation."""
    monitor = _current().monitor
    previous, monitor.label = monitor.label, label
    try:
        yield
    finally:
        monitor.label = previous


@contextmanager
def subtask(
    advance: Callable[[float], None], label: str | None = None, stop: threading.Event | None = None
) -> Iterator[None]:
    """Route the fractions reported inside to `advance`. The outermost label is the one shown."""
    report(label=label)
    outer = _current()
    stops = outer.stops if stop is None else (*outer.stops, stop)
    labelled = outer.labelled or label is not None
    with _entered(replace(outer, advance=advance, stops=stops, labelled=labelled)):
        yield


def current_advance() -> Callable[[float], None]:
    """The function that moves the enclosing span, callable from any thread."""
    return _current().advance


@contextmanager
def span(start: float, end: float, label: str | None = None) -> Iterator[None]:
    """Make the work inside fill `start` to `end` of the enclosing span."""
    advance = current_advance()
    with subtask(lambda fraction: advance(start + (end - start) * fraction), label):
        yield
    advance(end)


def track(items: Collection[T], label: str | None = None) -> Iterator[T]:
    """Iterate, giving each item an equal share of the enclosing span."""
    for index, item in enumerate(items):
        with span(index / len(items), (index + 1) / len(items), label):
            yield item
