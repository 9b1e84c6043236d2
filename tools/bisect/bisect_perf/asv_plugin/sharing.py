"""Letting built-in benchmarks share a process under asv, as they do in a sweep.

asv asks its environment for one process a benchmark, and each would import, build, lower and compile anew. Here the
first request for a member of a group runs the whole group, and the others' answers wait until asv asks for them.
"""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from asv import runner, util
from asv.console import log
from packaging.utils import canonicalize_name

from bisect_perf.system.cache import Cache
from bisect_perf.system.text import tail
from bisect_perf.workloads import catalogue, open_workload
from bisect_perf.workloads.protocol import WorkloadSpec

_IN_TURN = Path(__file__).with_name("in_turn.py")
# asv's timeout counts from a process's last output, so printing this also gives each benchmark its own allowance.
_SEPARATOR = "\nbisect-perf: the next benchmark starts\n"


class _Answer(NamedTuple):
    """What a process of the benchmark's own would have left: its output, its exit status and its result file."""

    output: str
    status: int
    result: bytes


def _is_as_shipped(folder: Path) -> bool:
    """Whether the folder has every shipped module, unedited. It may have others too."""
    return all(
        (folder / shipped.name).is_file() and (folder / shipped.name).read_bytes() == shipped.read_bytes()
        for shipped in catalogue.FOLDER.glob("*.py")
    )


def _may_share(details: catalogue.Details) -> bool:
    """Only the harness sets `order`. A benchmark with a `setup_cache` needs a working directory of its own."""
    module = catalogue.FOLDER / f"{details['name'].partition('.')[0]}.py"
    return catalogue.uses_harness(details) and not details.get("setup_cache_key") and module.is_file()


def groups_of(benchmarks: Any) -> list[list[str]]:
    """The selected built-in benchmarks, by process, under the names that asv's runner uses: `a.B.track_c-INDEX`."""
    package = canonicalize_name(benchmarks._conf.project)
    # asv asks for benchmarks in the same rounds, and with the same timeout, only if these attributes agree.
    alike: dict[tuple[Any, Any], dict[str, str]] = {}
    for details in filter(_may_share, catalogue.of_package(benchmarks.values(), package)):
        selected = alike.setdefault((details.get("rounds"), details.get("timeout")), {})
        for index in benchmarks.benchmark_selection[details["name"]]:
            selected[catalogue.full_names(details)[index]] = f"{details['name']}-{index}"
    if not alike or not _is_as_shipped(Path(benchmarks.benchmark_dir)):
        return []
    try:
        workload = open_workload(WorkloadSpec(package=package, tier="full"), Cache())
    except subprocess.CalledProcessError:  # A module that was added to the clone imports what our own Python lacks.
        return []
    return [[each[name] for name in group] for each in alike.values() for group in workload.processes(list(each))]


class Sharing:
    """Stands in for an environment while asv benchmarks one revision in it.

    In each round asv asks once for every selected benchmark that has not failed. So a round uses up its answers, and a
    request that finds none waiting belongs to the next round.
    """

    def __init__(self, environment: Any, groups: Sequence[Sequence[str]]) -> None:
        self._environment = environment
        self._groups = {name: group for group in groups if len(group) > 1 for name in group}
        self._waiting: dict[str, _Answer] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._environment, name)

    def run(self, args: list[str], **options: Any) -> Any:
        match args:
            # "None" is the path of the profile. One that is wanted must show all of its benchmark's work.
            case [script, "run", folder, name, attributes, "None", result_file] if name in self._groups:
                if name not in self._waiting:
                    names = [each for each in self._groups[name] if each in self._groups]
                    self._take(names, [script, "run", folder], attributes, options)
                answer = self._waiting.pop(name)
                if answer.status:
                    del self._groups[name]  # asv may not ask again, so from now on it runs alone, and only if asked.
                Path(result_file).write_bytes(answer.result)
                return answer.output, "", answer.status
        return self._environment.run(args, **options)

    def _take(self, names: list[str], start: list[str], attributes: str, options: dict[str, Any]) -> None:
        """Get an answer for each name, with a new process after each failure."""
        doubted: _Answer | None = None
        while names:
            answers = self._process(names, start, attributes, options)
            if doubted and not answers[0].status:
                log.warning(
                    f"{names[0]} failed in a shared process (exit status {doubted.status}), and passed in a new one.\n"
                    + tail(doubted.output)
                )
            # What ran before it may be the cause of a failure, so it counts only at the start of a process. A timeout
            # counts anywhere, since a benchmark has less to do in a shared process, and a second wait would be long.
            in_doubt = len(answers) > 1 and answers[-1].status not in (0, util.TIMEOUT_RETCODE)
            doubted = answers.pop() if in_doubt else None
            self._waiting.update(zip(names, answers, strict=False))
            names = names[len(answers) :]

    def _process(self, names: list[str], start: list[str], attributes: str, options: dict[str, Any]) -> list[_Answer]:
        """The answers of one process, for as many of the names as it reached. Only the last can be a failure."""
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, str(position)) for position in range(len(names))]
            for file in files:
                file.touch()
            commands = [[*start, name, attributes, "None", str(file)] for name, file in zip(names, files, strict=True)]
            output, _, status = self._environment.run([str(_IN_TURN), _SEPARATOR, json.dumps(commands)], **options)
            outputs = output.split(_SEPARATOR)
            statuses = [0] * (len(outputs) - 1) + [status]
            return [_Answer(*each) for each in zip(outputs, statuses, map(Path.read_bytes, files), strict=False)]


def run_benchmarks(benchmarks: Any, environment: Any, **options: Any) -> Any:
    """asv's function of this name, which it calls anew for each revision, and for each round that it interleaves."""
    return runner.run_benchmarks(benchmarks, Sharing(environment, groups_of(benchmarks)), **options)
