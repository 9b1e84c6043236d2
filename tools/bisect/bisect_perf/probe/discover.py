"""Listing the benchmarks of an asv folder."""

from __future__ import annotations

from typing import Any

from .events import Events
from .suite import full_names


def run(request: dict[str, Any], events: Events) -> None:
    from asv_runner._aux import update_sys_path
    from asv_runner.discovery import disc_benchmarks

    try:
        update_sys_path(request["entry"])
        for benchmark in disc_benchmarks(request["entry"]):
            plain = (str, int, float, list, dict, bool)
            details = {k: v for k, v in vars(benchmark).items() if isinstance(v, plain) and not k.startswith("_")}
            events.send(event="benchmark", names=full_names(benchmark), details=details)
    except BaseException as error:
        events.failure(None, error)
