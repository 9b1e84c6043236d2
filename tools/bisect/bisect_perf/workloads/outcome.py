"""What one process of the probe did, and the samples that follow from it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from bisect_perf.model import Point
from bisect_perf.model.environment import Environment
from bisect_perf.model.samples import Failed, Measured, OverLimit, Sample, Skipped, SwallowedError
from bisect_perf.system.processes import Finished
from bisect_perf.system.text import last_line, printable, tail

Event = dict[str, Any]
LISTING = "*"
"""Asked for as a benchmark, it gives all that a script or statement yields, or the names in a suite."""
_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w-]+)'")
_ADDRESS = re.compile(r" at 0x[\da-f]+")
"""It differs from one process to the next, in errors that are otherwise alike."""
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?:[ |].*\n)*+([\w.]+):? ?(.*)")


def wording(line: str) -> str:
    """A line with N for each number, as it reads whatever was counted or timed."""
    return re.sub(r"\d[\d.,:e+-]*", "N", line)


def _absent(traceback: str, known: Sequence[str] = ()) -> str:
    """The top-level modules that were not found. Where pytest or a child met the error, only Python's words tell."""
    return " ".join(dict.fromkeys(known if known and "." not in known[0] else _NO_MODULE.findall(traceback)[:1]))


def _dependencies_in(files: Sequence[str], folder: Path) -> tuple[str, ...]:
    """The distributions that a traceback passes through, outermost first."""
    inside = [Path(file).relative_to(folder).parts[0] for file in files if Path(file).is_relative_to(folder)]
    installed = distributions(path=[str(folder)]) if inside else ()
    owners = {file.parts[0]: canonicalize_name(each.name) for each in installed for file in each.files or ()}
    return tuple(dict.fromkeys(owners[top] for top in inside if top in owners))


@dataclass(frozen=True)
class Outcome:
    environment: Environment
    finished: Finished
    events: list[Event]
    ended: float
    """When the process ended, on the clock of `time.time`."""
    root: Path
    """The folder that held the workload's own source files."""

    @property
    def point(self) -> Point:
        return self.environment.point

    @property
    def has_own_clock(self) -> bool:
        """Whether it was timed while others ran, and so by a clock that leaves out its waits for a core."""
        return any(event.get("own_clock") for event in self.events)

    @property
    def unrepeated_seconds(self) -> float:
        """From start to exit, less the time in which a benchmark was repeated."""
        return float(self.finished.seconds - sum(event["seconds"] for event in self.of("repeated")))

    @property
    def memory_bound(self) -> float:
        """If it ran out of memory, the bytes that it needed at least. Otherwise 0."""
        return float(max([self.finished.memory_cap, *(event.get("refused", 0) for event in self.of("failure"))]))

    def of(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]

    def program(self, name: str) -> str:
        """The fingerprint of a benchmark's lowered program, if the probe sent one."""
        return next((event["program"] for event in self.of("program") if event["name"] == name), "")

    def swallowed(self) -> tuple[SwallowedError, ...]:
        """The failures that an inspection saw, and those that left a traceback in the output, as a thread's does."""
        seen = [(event["what"], event["detail"], event["certain"]) for event in self.of("swallowed")]
        shown = _TRACEBACK.findall(printable(self.finished.output)) if "Traceback" in self.finished.output else []
        seen += [(f"{kind}, in a traceback that it printed", detail, True) for kind, detail in shown]
        by_what = {what: SwallowedError(printable(what), last_line(detail), certain) for what, detail, certain in seen}
        # Two commands that exit with one status may have done different work, and then their last words differ.
        last = last_line(self.without_cache_paths(self.finished.output))
        endings = (f"exit status {event['status']} after `{wording(last)}`" for event in self.of("status"))
        return (*by_what.values(), *(SwallowedError(what, certain=True, ends=True) for what in endings))

    def without_cache_paths(self, text: str) -> str:
        """The folders of the cache say nothing to a reader of a traceback."""
        return re.sub(rf"{re.escape(str(self.environment.folder.parents[1]))}/[^/]+/[^/]+/(work/)?", "", text)

    def sample(self, name: str, event: Event) -> Measured:
        facts = {fact: event[fact] for fact in ("seconds", "device", "work", "peak") if fact in event}
        return Measured(self.point, name, event["value"], event["unit"], program=self.program(name), **facts)

    def of_reproducer(
        self, found: Sequence[Sample], names: Sequence[str], measure_of: Callable[[str], str]
    ) -> list[Sample]:
        """A sample for each of `names`, from all that a user's code yielded."""
        by_name = {sample.benchmark: sample for sample in found}
        if LISTING in names:
            return list(by_name.values()) or [self.missing(LISTING)]
        return [by_name.get(name) or self.missing(name, measure_of(name)) for name in names]

    def missing(self, name: str, measure: str | None = None) -> Sample:
        """The sample of a benchmark that gave no value. It says why not, or at a limit what it costs at least.

        `measure` is the probe's name for the benchmark, where that differs from ours.
        """
        point, finished = self.point, self.finished
        for event in self.of("skip"):
            if event["name"] == name:
                return Skipped(point, name, printable(f"skipped: {event['text']}"))
        started = [(event["name"], event["unit"]) for event in self.of("start")[-1:]]
        if self.memory_bound and (measure == "memory" or (name, "bytes") in started):
            return OverLimit(point, name, self.memory_bound, limit="memory", seconds=finished.seconds)
        for event in self.of("failure"):
            if event["name"] in (name, None):
                text = tail(_ADDRESS.sub("", self.without_cache_paths(event["text"])), 16)
                suspects = _dependencies_in(event["files"], self.environment.dependencies)
                missing = _absent(text, event.get("missing", ()))
                return Failed(point, name, text, suspects=suspects, missing=missing, cause=event.get("type", ""))
        if finished.ending == "timed out":
            for running in self.of("start")[-1:]:
                if running["unit"] == "seconds" and (name == LISTING or running["name"] == (measure or name)):
                    elapsed = self.ended - running["moment"]
                    calls = running.get("calls")  # The probe gives this where it knows how many timed calls began.
                    return OverLimit(point, name, elapsed / (calls or 1), seconds=elapsed, is_one_call=bool(calls))
            return OverLimit(point, name, seconds=finished.seconds)
        if finished.ending == "out of memory":
            return OverLimit(point, name, limit="memory")
        if self.of("done"):
            return Failed(point, name, "the script did not print this time")
        status = finished.status
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        text = f"{tail(finished.output, 8)}\nthe process {how}".lstrip()
        return Failed(point, name, text, missing=_absent(text), cause=how)
