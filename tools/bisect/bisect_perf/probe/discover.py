"""Listing the benchmarks of an asv folder."""

from __future__ import annotations

from typing import Any

from .events import Events
from .suite import enter, full_names


def run(request: dict[str, Any], events: Events) -> None:
    enter(request)
    from asv_runner._aux import update_sys_path
    from asv_runner.discovery import disc_benchmarks

    try:
        update_sys_path(request["entry"])
        for benchmark in disc_benchmarks(request["entry"]):
            events.send(event="benchmark", names=full_names(benchmark))
    except BaseException as error:
        events.failure(None, error)
