"""Listing the benchmarks of an asv folder."""

from __future__ import annotations

import json
from typing import Any

from .events import Events
from .suite import enter, full_names, parameters


def _details(benchmark: Any, folder: str) -> str:
    """The benchmark's entry in asv's `benchmarks.json`, without the folder that the suite was copied to."""
    kinds = (str, int, float, list, dict)
    public = {key: value for key, value in vars(benchmark).items() if isinstance(value, kinds) and key[0] != "_"}
    return json.dumps({**public, "params": parameters(benchmark)}, skipkeys=True, default=repr).replace(folder, "")


def run(request: dict[str, Any], events: Events) -> None:
    enter(request)
    from asv_runner._aux import update_sys_path
    from asv_runner.discovery import disc_benchmarks

    try:
        update_sys_path(request["entry"])
        for benchmark in disc_benchmarks(request["entry"]):
            events.send(event="benchmark", names=full_names(benchmark), details=_details(benchmark, request["entry"]))
    except BaseException as error:
        events.failure(None, error)
