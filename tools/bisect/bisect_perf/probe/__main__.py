"""Carry out the request in the JSON file named by the only argument."""

import importlib
import json
import os
import sys

from . import device
from .events import Events


def main() -> None:
    del sys.path[0]  # The working directory must not shadow the revision.
    with open(sys.argv[1], encoding="utf-8") as file:
        request = json.load(file)
    events = Events(request)
    module = "inspection" if "inspection" in request else request["action"]
    importlib.import_module("." + module, __package__).run(request, events)
    if request["device"] != "cpu":
        device.report(events)
    events.send(event="done")
    sys.stdout.flush()
    sys.stderr.flush()
    if request["action"] != "script":
        os._exit(0)  # Tearing JAX down takes time, and sometimes crashes.


if __name__ == "__main__":
    main()
