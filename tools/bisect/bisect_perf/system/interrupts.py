"""Letting Ctrl-C stop the work, and not the report of it.

A command runs with interrupts `held`, and marks as `allowed` whatever may take long. A signal raises
`KeyboardInterrupt` at once inside such a stretch, and at the start of every later one. So no long work follows an
interrupt, and none falls between the finding of an answer and its being written down.
"""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn, TypeVar

T = TypeVar("T")
_ECHO_SECONDS = 0.1  # `timeout` signals its child and then the child's group. Signals this close together are one.


class _State(threading.local):
    depth = 0
    """How many `held` blocks are open."""
    holding = False
    asked = False


_state = _State()


def _raise() -> NoReturn:
    raise KeyboardInterrupt


def listen(again: Callable[[], NoReturn] = _raise) -> list[signal.Signals]:
    """Take over the signals that raise `KeyboardInterrupt`, and return them. A second one calls `again` at once."""
    first: float | None = None

    def handle(number: int, frame: object) -> None:
        nonlocal first
        if first is None:
            first, _state.asked = time.monotonic(), True
            if not _state.holding:
                raise KeyboardInterrupt
        elif time.monotonic() - first > _ECHO_SECONDS:
            again()

    possible = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    taken = [number for number in possible if signal.getsignal(number) is signal.default_int_handler]
    for number in taken:
        signal.signal(number, handle)
    return taken


def asked() -> bool:
    """Has there been an interrupt since the outermost `held` block began?"""
    return _state.asked


@contextmanager
def held() -> Iterator[None]:
    """An interrupt waits for the next `allowed` block, or else until interrupts are no longer held."""
    before, _state.holding = _state.holding, True
    _state.depth += 1
    taken = listen()
    try:
        yield
    finally:
        _state.depth -= 1
        waiting, _state.asked = _state.asked, _state.asked and _state.depth > 0
        for number in taken:
            signal.signal(number, signal.default_int_handler)
        _state.holding = before
    if waiting and not before:
        raise KeyboardInterrupt


@contextmanager
def allowed() -> Iterator[None]:
    """An interrupt ends this block, or keeps it from beginning."""
    before = _state.holding
    try:
        _state.holding = False
        if _state.asked:
            raise KeyboardInterrupt
        yield
    except KeyboardInterrupt:
        _state.asked = _state.depth > 0
        raise
    except Exception:
        if _state.asked:  # A terminal's Ctrl-C kills our children too, which looks like their failure.
            raise KeyboardInterrupt from None
        raise
    finally:
        _state.holding = before


def insisting(work: Callable[[], T]) -> T:
    """Do what a report cannot do without. If it is interrupted it starts anew, and should be brief once `asked`."""
    with suppress(KeyboardInterrupt), allowed():
        return work()
    return work()
