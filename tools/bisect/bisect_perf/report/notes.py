"""Everything that a report says beside its culprits and tables. Each note is a fact, and gets its words only here.

A note travels with the value that it is about, such as a lock or a choice of benchmarks, until a report gathers it.
"""

import re
import string
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, dataclass_transform

from bisect_perf.model import Change, PinChange, Point
from bisect_perf.report.phrases import compared, count, duration, quantity, size, times
from bisect_perf.system.text import printable, some


class _Words(string.Formatter):
    """`{names:3}` lists the first three, and `times`, `compared` and `size` are the phrases of those names."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, tuple | list):
            return some([*map(str, value)], int(format_spec or 5))
        formats: dict[str, Callable[[Any], str]] = {"times": times, "compared": compared, "size": size}
        return formats.get(format_spec, str)(value)


@dataclass_transform(frozen_default=True)
class _Fields:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


class Note(_Fields):
    words: ClassVar[str]
    """A template for the note's attributes."""
    _: KW_ONLY
    command: str = ""
    """What to type. It follows the words, and is set as code."""

    @property
    def sentence(self) -> str:
        names = {name: getattr(self, name) for name in re.findall(r"\{(\w+)", self.words)}
        return _Words().format(self.words, **names)

    def __str__(self) -> str:
        return printable(f"{self.sentence} {self.command}" if self.command else self.sentence)


class Doubt(Note):
    """Something that was asked for and not compared. It forbids `no-change`, and says what to do next."""


# Revisions


class Yanked(Note):
    releases: Sequence[str]

    @property
    def sentence(self) -> str:
        others = " For the nearest releases that are not:" if self.command else ""
        return f"{' and '.join(self.releases)} {'are' if self.releases[1:] else 'is'} yanked.{others}"


class StaleBranch(Doubt):
    words = (
        "{location} does not answer ({reason}), so {ref} is as it was when it last did. "
        "Make it reachable, or give a commit."
    )
    location: str
    reason: str | None
    ref: str


class BehindBase(Note):
    head: str
    base: str
    commits: int

    @property
    def sentence(self) -> str:
        return f"{self.head} lacks {count(self.commits, 'commit')} of {self.base}, whose effects count too."


class CommitsMissing(Note):
    words = "Commits between {base} and {head} are missing from this report, though their effects count. {hint}"
    base: str
    head: str
    hint: str


# Lock files. `where` is a file and a line.


class ForOtherPython(Note):
    words = "{file} is for Python {required}, but was read for {python}."
    file: str
    required: str | None
    python: str


class LockedTwice(Note):
    words = "{where}: {package} is also locked at {other}; {used} is used."
    where: str
    package: str
    other: str
    used: str


class OptionIgnored(Note):
    words = "{where}: the option {option} is ignored."
    where: str
    option: str


class SourceUnreachable(Doubt):
    words = (
        "{where}: {package} is left out, because its source cannot be reached and names no release. "
        "If it is needed, add --with {package}=={version}."
    )
    where: str
    package: str
    version: str


class ReleaseInPlaceOfUrl(Doubt):
    words = "{where}: {package} comes from a URL. The index's release stands in for it."
    where: str
    package: str


class UrlLeftOut(Doubt):
    words = "{where}: this URL is left out. If it is needed, add --with NAME==VERSION."
    where: str


class FolderLeftOut(Doubt):
    words = "{where}: {package} is left out, because it is a folder that git does not hold. Commit it."
    where: str
    package: str


class OnlyIndexDiffers(Doubt):
    words = "Only the index differs for {packages:12}. Both environments use the same files of these."
    packages: Sequence[str]


class OnOnePython(Doubt):
    words = "The two have Python {good} and {bad}, but both ran on {used}, so that change was not ruled out."
    good: str
    bad: str
    used: str


class FilesOfWorkingTree(Doubt):
    words = "{files} changed too, and both versions read the working tree's. Run it from the project's top."
    files: Sequence[str]


# Dependencies


class Undated(Note):
    packages: Sequence[str]
    are_all: bool

    @property
    def sentence(self) -> str:
        what = "Dependencies" if self.are_all else f"Some dependencies ({some(self.packages)})"
        return (
            f"{what} could not be dated, because the index gives no upload times. They are the newest that fit today."
        )


class LaterThanDay(Note):
    day: str | None
    releases: Sequence[str]
    beside_undated: bool

    @property
    def sentence(self) -> str:
        which = "The other dependencies" if self.beside_undated else "Dependencies"
        return (
            f"{which} were chosen by date. Where the release that was current on {self.day} can no longer be "
            f"installed, a later one was used: {', '.join(self.releases)}."
        )


class OutsideRequirement(Note):
    words = "{package} requires {requirement}, and runs on {revision} all the same. --with chooses another version."
    package: str
    requirement: str
    revision: str


class DependencyMoved(Note):
    words = "{package} is {version}, because the benchmark fails inside {package} {failing}."
    package: str
    version: str
    failing: str | None


class PinsMovedToo(Note):
    words = "These versions changed too, and may be the cause of a change: {pins:12}."
    pins: Sequence[PinChange]


class OwnLocksUnused(Doubt):
    words = "The commits' own lock files do not serve ({reason}), so dates were used."
    reason: str


class RequirementsUntried(Doubt):
    words = "The requirements differ, and were not tried apart: {reason}"
    reason: str


class RequirementsDoNotRun(Doubt):
    words = "The requirements allow {pins}, with which the benchmarks do not run. Pin those with --with."
    pins: Sequence[PinChange]


class OwnDayDoesNotRun(Doubt):
    words = (
        "The benchmarks do not run on the dependencies of {point}'s own day, so a change in those was not ruled out. "
        "`bisect-perf deps` compares two locks of your own."
    )
    point: Point


# The reproducer's text


class DoesNotWaitForJax(Note):
    words = (
        "{file} times JAX without waiting for the result, so it may measure only the dispatch. "
        "Call jax.block_until_ready(result) before the clock is read."
    )
    file: str


class HarmlessLineNotRun(Note):
    """A notebook's line that only shows something, or installs packages."""

    line: str
    options: str = ""
    """The options that do what it would."""
    searched: Sequence[str] = ()
    """The packages that it installs, and whose versions the search chooses."""

    @property
    def sentence(self) -> str:
        instead = f" Add {self.options} instead." if self.options else ""
        chosen = f" The search chooses the version of {' and '.join(self.searched)}." if self.searched else ""
        return f"`{self.line}` is not run.{instead}{chosen}"


class LineNotRun(Doubt):
    words = "`{line}` is not run. It may matter, so run it yourself first, and take it out."
    line: str


class TakenForOutput(Doubt):
    words = "`{line}` is taken for output, and not run. If it is code, put `...: ` before it."
    line: str


class FailedInSession(Doubt):
    words = "`{line}` is not run, since it failed in the session too."
    line: str


class NotPython(Doubt):
    words = "The block `{line}` is not run, since it is not valid Python."
    line: str


class NoShell(Doubt):
    words = "There is no shell, so `{word}` is an argument. For a shell, use `sh -c '…'`."
    word: str


class LateInput(Doubt):
    words = "Standard input arrived after the runs had begun without it. Save it, and give it with `< FILE`."


# The choice of benchmarks


class CostIsPrinted(Note):
    words = "The times are those that {script} itself prints."
    script: str


class CostIsWallTime(Note):
    words = "{script} is timed from start to finish, since it prints no time that can be read on both versions."
    script: str


class CostIsMemory(Note):
    words = "It runs out of memory at {point}, so its peak memory is searched in place of its time."
    point: Point


class PrintsMemory(Note):
    words = "`{line}` is an amount of memory, and times are being compared. To search the peak, add --metric memory."
    line: str


class NotATime(Note):
    words = "`{line}` is not read as a time: {reason}."
    line: str
    reason: str


class WholeProcessLonger(Note):
    words = "In one run each, the whole process took {ratio:times} as long at {point}. --metric wall searches that."
    ratio: float
    point: Point


class NeverEnds(Doubt):
    words = "{script} was stopped by --timeout on both versions, so the rest of it never ran."
    script: str


class SkippedAtBothEnds(Note):
    words = "Left out, since both versions skip them: {benchmarks}."
    benchmarks: Sequence[str]


class Ignored(Note):
    words = "Ignored, as [tool.bisect-perf.benchmarks] says: {benchmarks}."
    benchmarks: Sequence[str]


class PlainTestsNotTimed(Note):
    words = "Only the benchmarks were timed, and not the plain tests beside them ({number}). --bench . adds those."
    number: int


class Unimportable(Note):
    words = "{module} is not asked for, and cannot be imported: {reason}"
    module: str
    reason: str


class MatchedByPosition(Note):
    words = "The parameters of {benchmark} read otherwise at {point}, and are matched by position."
    benchmark: str
    point: Point


class LeftOut(Doubt):
    words = "{benchmark} is left out. It fails at {point}: {reason}. Mend it, or choose others with --bench."
    benchmark: str
    point: Point
    reason: str


class NoValueAtEnd(Doubt):
    words = (
        "Not compared: {benchmarks}: no value at {point} ({reason}). "
        "Make it the same on both versions, or choose others with --bench or --metric."
    )
    benchmarks: Sequence[str]
    point: Point
    reason: str


class LimitAtBothEnds(Doubt):
    words = (
        "Not compared: {benchmarks}: {what} on both versions, which proves nothing. Raise {option}, or make it smaller."
    )
    benchmarks: Sequence[str]
    what: str
    option: str


class OtherWorkAtEnd(Doubt):
    words = (
        "Not compared: {benchmarks}: {point} is no baseline, because {reason}. "
        "Make the reproducer work on both versions, or choose others."
    )
    benchmarks: Sequence[str]
    point: Point
    reason: str


# What an inspection saw


class SwallowedAtBothEnds(Note):
    words = "At {where}, the reproducer goes on after a failure: {failure}."
    where: str
    failure: str


class Swallowed(Doubt):
    words = (
        "At {where}, the reproducer goes on after a failure: {failure}. Work that fails may hide a slowdown. "
        "Make the reproducer work on both versions, or choose others."
    )
    where: str
    failure: str


class EndsDifferently(Note):
    words = (
        "The reproducer ends with `{lines[0]}` at {points[0]} and `{lines[1]}` at {points[1]}. "
        "Check that both do the same work."
    )
    points: Sequence[Point]
    lines: Sequence[str]


class InstallIgnored(Note):
    words = "The reproducer tries to install packages, which was ignored. Add what it needs with --with."


class CodeNeverRan(Doubt):
    words = "No code of {what} was seen to run. Have the reproducer use it, through the `python` that is on the PATH."
    what: str


class LeavesState(Doubt):
    words = (
        "One run leaves {files:3} for the next, which may hide a slowdown. "
        "Remove that, and have the reproducer keep it in its working folder."
    )
    files: Sequence[str]


class OtherDevice(Doubt):
    used: str
    wanted: str

    @property
    def sentence(self) -> str:
        return f"JAX ran on the {self.used.upper()}, and not on the {self.wanted.upper()}. Give --device {self.used}."


# Comparing the ends


class BudgetRanOut(Doubt):
    seconds: float | None

    @property
    def sentence(self) -> str:
        limit = "The time" if self.seconds is None else f"The --budget of {duration(self.seconds)}"
        return f"{limit} ran out. Run the same command again, and it goes on from here."


class WasInterrupted(Doubt):
    words = "It was interrupted. The same command goes on from here."


_UNCLEAR = {
    "noise": ("Too noisy or flaky to decide", "Try a quieter machine or a larger --min-change."),
    "timeouts": ("Some processes timed out, which rules nothing out", "Raise --timeout, or make the work smaller."),
    "failures": ("Some processes failed, which rules nothing out", "Make it work every time on both versions."),
    "digits": ("Too few digits are printed to decide", "Print more digits, or use --metric wall."),
    "whole run": (
        "The whole run got {}, though the part that is timed did not",
        "Time the work that changed too, or keep to the benchmarks with --bench.",
    ),
    "only printed": (
        "A printed time got {}, but the whole process does not show those seconds",
        "Check what the script times, or keep to it with --metric printed.",
    ),
    "unproven": (
        "These looked no {}, and to save time were not run often enough to prove it",
        "To prove it, put `compare` after `bisect-perf` in the command.",
    ),
}


def _whole_run(seconds: tuple[float, float]) -> str:
    return f"a process took {quantity(seconds[0], 'seconds')}, and now takes {quantity(seconds[1], 'seconds')}"


class Unclear(Doubt):
    cause: str
    benchmarks: Sequence[str]
    way: str
    error: str = ""
    whole: tuple[float, float] | None = None

    @property
    def sentence(self) -> str:
        what, step = _UNCLEAR[self.cause]
        examples = "".join(f" ({each})" for each in (self.error, self.whole and _whole_run(self.whole)) if each)
        return f"{what.format(self.way)}: {some(self.benchmarks, 5)}{examples}. {step}"


class NoStepConfirmed(Doubt):
    words = "The two versions differ in {benchmarks}, but no cause was confirmed. Try --fresh on a quieter machine."
    benchmarks: Sequence[str]


class NothingCompared(Doubt):
    words = "Nothing was compared. Try again with --fresh on a quieter machine."


class SmallerChange(Note):
    changes: Sequence[Change]
    fixes: bool
    min_change: int

    @property
    def sentence(self) -> str:
        seen = some([f"{size(change)} in {change.benchmark}" for change in self.changes], 5)
        return (
            f"A smaller {'speed-up' if self.fixes else 'slowdown'} was seen: {seen}. "
            f"To search for it, use --min-change {self.min_change}."
        )


class TimedAnew(Note):
    words = (
        "Processes that ran alone contradicted those that were timed together, so {benchmarks} was timed anew, "
        "one process at a time."
    )
    benchmarks: Sequence[str]


class ChangedOutsideChoice(Note):
    seconds: tuple[float, float]

    @property
    def sentence(self) -> str:
        return f"The whole run changed outside the benchmarks that were chosen: {_whole_run(self.seconds)}."


class ChangedOutsidePrinted(Note):
    words = (
        "The whole process got {way} ({benchmarks}). The script's own times do not cover where that happens. "
        "--metric printed or --bench keeps to them."
    )
    way: str
    benchmarks: Sequence[str]


class Intermittent(Note):
    words = "Some processes of {benchmark} are much slower than others, so its ratios are those of the mean cost."
    benchmark: str


# After the search


class OtherStep(Note):
    """A confirmed step that is no culprit. `cause` is its title."""

    change: Change
    cause: str


class MinorStep(OtherStep):
    words = "A change of less than --min-change comes with {cause}: {change:size} in {change.benchmark}."


class PartlyUndone(OtherStep):
    words = "A later change gives a part back before {bad}: {change:size} in {change.benchmark}, with {cause}."
    bad: str


class Cancelled(OtherStep):
    words = (
        "{cause} measured {change:size} in {change.benchmark}, but is no culprit: "
        "it is cancelled before {bad}, by {later}."
    )
    bad: str
    later: str


class Mended(OtherStep):
    words = (
        "{cause} measured {change:size} in {change.benchmark}, but is no culprit: "
        "undoing it at {bad} makes no difference, so another change has cancelled it."
    )
    bad: str


class CodeAndPins(Note):
    application: str
    in_code: bool
    in_pins: bool

    @property
    def sentence(self) -> str:
        where = "its code, and not in its dependencies" if self.in_code else "its dependencies, and not in its code"
        where = "both" if self.in_code and self.in_pins else where
        return f"The code of {self.application} changed along with its dependencies. The cause was found in {where}."


class ReleaseNotMeasured(Note):
    words = "{release} is the first release with {cause}, but it comes after {bad}, and was not measured to be {way}."
    release: str
    cause: str
    bad: str
    way: str


class LaterReleasesUntried(Note):
    words = "Later releases were not tried. {reason}"
    reason: str


class InterruptedAfterSearch(Note):
    words = "It was interrupted after the search, so advice, explanations or patches may be missing."


class NoReproducer(Note):
    words = "A standalone reproducer is missing: {reason}."
    reason: str


class BenchmarksEdited(Note):
    words = "{benchmarks:3} changed since the last sweep. What was recorded is kept, as an earlier form."
    benchmarks: Sequence[str]
