"""The indexes that uv's `torch-backend` stands for.

Which packages it covers, and what `auto` makes of the machine's drivers, change with uv's releases. No command of
uv's prints that, so it is asked to resolve a package offline, and its log tells where it would have looked.
"""

import os
import re
import subprocess
import sys

from uv import find_uv_bin

from bisect_perf.errors import InputError
from bisect_perf.history.settings import ACCELERATOR_VARIABLES, Source
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import tail


def backend_indexes(backend: str, name: str, cache: Cache) -> tuple[Source, ...]:
    """In uv's order of preference. Empty for a package that the backend leaves to the usual indexes."""
    variables = {key: value for key, value in os.environ.items() if key in ACCELERATOR_VARIABLES or key[:3] != "UV_"}
    variables |= {
        "UV_TORCH_BACKEND": backend,
        "UV_DEFAULT_INDEX": cache.folder("scratch").as_uri(),  # A folder leaves no URL in the log.
        "UV_CACHE_DIR": str(cache.root / "uv" / "offline"),  # It must hold no page that could answer.
        "UV_CONCURRENT_DOWNLOADS": "1",  # The log is then in order.
        "RUST_LOG": "uv=debug",
    }
    options = ("--offline", "--no-config", "--color=never", "--python", sys.executable)
    command = (find_uv_bin(), "pip", "compile", "-", *options)
    log = subprocess.run(command, input=name, env=variables, capture_output=True, errors="replace", check=False).stderr
    urls = dict.fromkeys(re.findall(rf"(https://\S+)/{re.escape(name)}/$", log, re.MULTILINE))
    if name == "torch" and not urls:
        problem = f"uv gives no index for the torch backend {backend!r}:\n{tail(log, 6)}"
        raise InputError(problem, "Correct UV_TORCH_BACKEND, or `torch-backend` in your uv settings.")
    return tuple(map(Source.at, urls))
