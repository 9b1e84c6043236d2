"""What becomes of a benchmark's results when it is edited.

asv keeps one version of each name, and overwrites the results of any other. So the results, the pairs and the findings
of an edited benchmark move to a name of their own, as its earlier form, and move back if the edit is undone.

A move lists the new name first and drops the old one last, and replaces each file whole. Wherever it is stopped,
everything lies under a listed name, and the next sweep finishes it.
"""

import fcntl
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.results import Results, iter_results_paths

from bisect_perf.model import digest
from bisect_perf.system.cache import write_atomically
from bisect_perf.system.locks import locked
from bisect_perf.system.text import redact
from bisect_perf.tracking.findings import FindingStore
from bisect_perf.tracking.pairs import pair_files
from bisect_perf.tracking.results import reading_results, recorded_benchmarks
from bisect_perf.workloads.catalogue import Details, measured_names

_MARK = " (earlier form "


@contextmanager
def writing(root: Path, history: str, say: Callable[[str], object]) -> Iterator[None]:
    """Be the only one who writes to a history. The lock lies in the root, which other users and hosts may share."""
    path, mode = root / f".{history}.lock", fcntl.LOCK_EX | fcntl.LOCK_NB
    with ExitStack() as held:
        while True:
            root.mkdir(parents=True, exist_ok=True)
            try:
                if os.path.samestat(os.fstat(held.enter_context(locked(path, mode))), path.stat()):
                    break
            except BlockingIOError:
                say(f"waiting for another sweep of {history} in {root.absolute()}")
                mode = fcntl.LOCK_EX
            except FileNotFoundError:
                if path.is_symlink():
                    raise
            held.close()  # Whoever had the lock has removed its file, so that it is never committed.
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def _as_earlier_form(details: Details, number: int) -> Details:
    label = digest(details.get("version"), number)[:6]
    earlier = details | {
        "name": f"{details['name']}_earlier_form_{label}",
        "earlier_form": {"format": 1, "of": details["name"]},
    }
    if pretty := details.get("pretty_name"):
        earlier["pretty_name"] = f"{pretty}{_MARK}{label})"
    if reproducer := details.get("reproducer"):
        earlier["reproducer"] = reproducer | {
            key: f"{reproducer[key]}{_MARK}{label})" for key in ("benchmark", "title")
        }
    return earlier


def _is_same(old: Details, new: Details, former_version: str | None) -> bool:
    """Whether two names have one history. An earlier release may have given a reproducer another name and version."""
    if "reproducer" not in old:
        return old.get("version") == new.get("version") and old.get("earlier_form", {}).get("of") == new["name"]
    measured = redact(old["reproducer"]["benchmark"].partition(_MARK)[0])
    return old["version"] in (new.get("version"), former_version) and measured in measured_names(new)


class _Folder:
    """The results of every machine, as JSON. asv's own class cannot rename one."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.benchmarks = folder, recorded_benchmarks(folder)
        paths = [Path(parent, name) for parent, name, _ in iter_results_paths(str(folder))]
        with reading_results():
            self._files: dict[Path, Any] = {path: util.load_json(str(path), Results.api_version) for path in paths}

    def _rows(self, name: str) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Each file that has results under a name, with them by column. Those with no version have the listed one."""
        for path, data in self._files.items():
            if name in data["results"]:
                row = dict(zip(data["result_columns"], data["results"][name], strict=False))
                yield path, row | {"version": row.get("version") or self.benchmarks.get(name, {}).get("version")}

    def forms(self, name: str) -> list[Details]:
        """What a name stands for: the listed version, and then any other that a file of results still has."""
        if not (listed := self.benchmarks.get(name)):
            return []
        rows = {row["version"]: row for _, row in self._rows(name) if row["version"] != listed.get("version")}
        return [listed, *(listed | {"version": version, "params": row["params"]} for version, row in rows.items())]

    def can_move(self, old: Details, new: Details) -> bool:
        """It cannot where both names have results for one revision on one machine."""
        taken = {path for path, _ in self._rows(new["name"])}
        return not any(path in taken for path, row in self._rows(old["name"]) if row["version"] == old.get("version"))

    def save(self) -> None:
        text = json.dumps(self.benchmarks | {"version": Benchmarks.api_version}, indent=4, sort_keys=True)
        write_atomically(Path(Benchmarks.get_benchmark_file_path(self._folder)), text)

    def move(self, old: Details, new: Details) -> None:
        self.benchmarks[new["name"]] = new
        self.save()
        for path, row in list(self._rows(old["name"])):
            if row["version"] == old.get("version"):
                results, row = self._files[path]["results"], row | {"version": new.get("version")}
                del results[old["name"]]
                results[new["name"]] = [row.get(column) for column in self._files[path]["result_columns"]]
                write_atomically(path, json.dumps(self._files[path] | {"version": Results.api_version}))
        self._move_pairs(old, new)
        if self.benchmarks.get(old["name"]) is old:
            self._move_findings(old, new)
            del self.benchmarks[old["name"]]
            self.save()

    def _move_pairs(self, old: Details, new: Details) -> None:
        for file in pair_files(self._folder):
            own = [row for row in file.rows if row.benchmark.partition("(")[0] == old["name"]]
            if own := [row for row in own if row.version == old.get("version")]:
                for row in own:
                    row.benchmark, row.version = _renamed(row.benchmark, old, new), new["version"]
                file.save()

    def _move_findings(self, old: Details, new: Details) -> None:
        store = FindingStore(self._folder.parent.parent, self._folder.name)
        for finding in store.read():
            steps = [step._replace(benchmark=_renamed(step.benchmark, old, new)) for step in finding.steps]
            if steps != finding.steps:
                changes = [replace(each, benchmark=_renamed(each.benchmark, old, new)) for each in finding.changes]
                store.save(replace(finding, steps=steps, changes=changes))


def _renamed(name: str, old: Details, new: Details) -> str:
    """A benchmark's full name in asv, or its name in a search, once `old` has become `new`."""
    if name == old.get("reproducer", {}).get("benchmark"):
        return str(new["reproducer"]["benchmark"])
    return name.replace(old["name"], new["name"], 1) if name.partition("(")[0] == old["name"] else name


def make_room(folder: Path, benchmarks: Iterable[Details], former_version: str | None = None) -> list[str]:
    """Leave under each benchmark's name all the results of its version, and no others. It returns the edited ones.

    `former_version` is the one that an earlier release of this tool gave to the same reproducer.
    """
    stored, edited = _Folder(folder), []
    for new in benchmarks:
        name = new["name"]
        for old in reversed(stored.forms(name)):
            if old.get("version") != new.get("version"):
                is_edit = old is stored.benchmarks[name] and not _is_same(old, new, former_version)
                edited += [name] if is_edit else []
                earlier = (_as_earlier_form(old, number) for number in count())
                stored.move(old, next(each for each in earlier if stored.can_move(old, each)))
        for old in list(stored.benchmarks.values()):
            if old["name"] != name and _is_same(old, new, former_version) and stored.can_move(old, new):
                stored.move(old, new)
        if name in edited:  # Results of this version may lie under the name already.
            stored.benchmarks[name] = new
            stored.save()
    return edited
