"""Carry out the request in the JSON file named by the only argument."""

import importlib
import json
import os
import sys

from . import device, failures
from .events import Events
from .guard import guard


def main() -> None:
    del sys.path[0]  # The working directory must not shadow the revision.
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    events = Events(request)
    failures.watch(events, guard, request["root"] + os.sep)
    module = "inspection" if "inspection" in request else request["action"]
    importlib.import_module("." + module, __package__).run(request, events)
    if request["device"] != "cpu":
        device.report(events)
    if guard:
        guard.note_modules()
    events.send(event="done")
    sys.stdout.flush()
    sys.stderr.flush()
    if not request.get("exits_normally"):
        os._exit(0)  # Tearing JAX down takes time, and sometimes crashes. Only for a script is it part of the cost.


if __name__ == "__main__":
    main()
