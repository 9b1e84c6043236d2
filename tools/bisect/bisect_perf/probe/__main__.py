"""Carry out the request in the JSON file named by the only argument."""

from __future__ import annotations

import importlib
import json
import os
import sys
from typing import Any

from . import device, parent
from .events import Events


def _read(path: str) -> dict[str, Any]:
    with open(path, encoding="utf-8") as file:
        request: dict[str, Any] = json.load(file)
    return request


def _ballast() -> list[bytes]:
    """Objects of random sizes, which shift whatever is allocated after them.

    Otherwise a revision's processes would all lay their data out alike, and a lucky alignment would look like a step.
    """
    sizes = os.urandom(256)
    return [bytes(size * (1 if index < 240 else 64)) for index, size in enumerate(sizes)]


def main() -> None:
    del sys.path[0]  # The working directory must not shadow the revision.
    request = _read(sys.argv[1])
    if "preload" in request:
        request = _read(parent.serve(request))
    ballast = _ballast() if request.get("timing") else []  # noqa: F841
    events = Events(request)
    module = "inspection" if request.get("watch") in ("costs", "calls", "outputs") else request["action"]
    importlib.import_module("." + module, __package__).run(request, events)
    if request["device"] != "cpu" or request.get("watch") == "checks":
        device.report(events)
    events.send(event="done")
    sys.stdout.flush()
    sys.stderr.flush()
    if not request.get("exits_normally"):
        os._exit(0)  # Tearing JAX down takes time, and sometimes crashes. Only for a script is it part of the cost.


if __name__ == "__main__":
    main()
