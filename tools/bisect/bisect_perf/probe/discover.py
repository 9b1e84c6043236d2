"""Listing the benchmarks of an asv folder."""

from __future__ import annotations

import importlib
import json
import sys
from types import ModuleType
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

    plain = importlib.import_module

    def import_module(name: str, package: str | None = None) -> Any:
        """One module of a large suite may need a download or a heavy package, which the others can do without."""
        try:
            return plain(name, package)
        except Exception as error:
            if sys._getframe(1).f_globals["__name__"] != "asv_runner.discovery" or "." not in name:
                raise
            events.failure(name.partition(".")[2], error)
            return ModuleType(name)

    try:
        update_sys_path(request["entry"])
        importlib.import_module = import_module
        for benchmark in disc_benchmarks(request["entry"]):
            events.send(event="benchmark", names=full_names(benchmark), details=_details(benchmark, request["entry"]))
    except BaseException as error:
        events.failure(None, error)
