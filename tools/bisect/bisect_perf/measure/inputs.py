"""The present state of what a process read, so that a stored sample is reused only while that is unchanged."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from bisect_perf.model import digest
from bisect_perf.probe import guard
from bisect_perf.workloads.files import fingerprint

# These differ between terminals, jobs or commands. They say where the command was typed, and not what it measures.
_INCIDENTAL = re.compile(
    r"(_|SHLVL|(OLD)?PWD|COLUMNS|LINES|STY|WINDOW(ID)?|GPG_TTY|PYTEST_CURRENT_TEST)$"
    r"|(BISECT_PERF|SSH|TMUX|SLURM|GITHUB|RUNNER|VSCODE|DBUS)|.*SESSION"
)


def _state(path: Path, kind: str) -> object:
    try:
        return sorted(os.listdir(path)) if kind == guard.LISTED else fingerprint(path) if path.is_file() else None
    except OSError:
        return None


def state_of(inputs: Iterable[str]) -> str:
    """One digest for all of them, from which no single variable's value can be guessed."""
    names = {each[1:] for each in inputs if each[0] == guard.VARIABLE_READ}
    variables = {n: v for n, v in os.environ.items() if (n in names or "*" in names) and not _INCIDENTAL.match(n)}
    files = {each: _state(Path(each[1:]), each[0]) for each in inputs if each[0] != guard.VARIABLE_READ}
    return digest(variables, files)
