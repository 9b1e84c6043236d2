"""Measuring what a history's results lack, confirming its steps, and searching for their causes."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from bisect_perf.commands.causes import search_causes, update_repairs
from bisect_perf.commands.operands import open_package
from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.errors import BuildError, InputError, MeasureError, OutOfTime
from bisect_perf.history.package import Package, is_location
from bisect_perf.measure.locks import LockValidator
from bisect_perf.measure.trial_runs import TrialRuns
from bisect_perf.model import Point, digest
from bisect_perf.model.samples import has_value
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import Measuring, open_measuring, open_toolchain
from bisect_perf.profiles import profile
from bisect_perf.report import notes
from bisect_perf.report.notes import Note
from bisect_perf.report.progress import Progress
from bisect_perf.system.text import last_line, redact_json
from bisect_perf.tracking import ranges
from bisect_perf.tracking.configs import config_of, configured_suite, write_config
from bisect_perf.tracking.edits import make_room, writing
from bisect_perf.tracking.lock_table import LockTable, history_name
from bisect_perf.tracking.pairs import PairFile
from bisect_perf.tracking.placement import place
from bisect_perf.tracking.recorded import histories
from bisect_perf.tracking.results import ResultsWriter, recorded_benchmarks, results_folder
from bisect_perf.tracking.summary import Swept
from bisect_perf.tracking.sweeper import Sweeper
from bisect_perf.workloads.catalogue import Details, holds_builtin, measured_names
from bisect_perf.workloads.protocol import Workload


def _has_reproducer(options: Options) -> bool:
    return bool(options.suite or options.script or options.arguments or options.pytest or options.stmt is not None)


def _with_suite(options: Options, root: Path, package: str) -> Options:
    """With no reproducer, the suite is that of the package's asv config, unless that holds the built-in ones."""
    suite = None if _has_reproducer(options) else configured_suite(root, package)
    return replace(options, suite=suite) if suite and not holds_builtin(suite, package) else options


def _benchmarks(
    workload: Workload, trial_runs: TrialRuns, ends: list[Point], folder: Path, known: list[str]
) -> tuple[list[str], list[Details], list[Note]]:
    """The benchmarks to measure, their details, and notes. A reproducer has to run to show them, but only once."""
    if workload.benchmarks:
        return trial_runs.wanted(workload.benchmarks), workload.described([]), []
    recorded = {
        f"{details.get('version')} {name}": (measured, details)
        for details in recorded_benchmarks(folder).values()
        for measured, name in measured_names(details).items()
    }
    if known and recorded.keys() >= set(known):
        return [recorded[each][0] for each in known], [recorded[each][1] for each in known], []
    selection, samples = trial_runs.asked(ends)
    # The last sample of each stands for it, and one that holds a value is put last.
    latest = {sample.benchmark: sample for sample in sorted(samples, key=has_value)}
    names = [name for name in (*selection.benchmarks, *selection.whole_run[:1]) if name in latest]
    return names, workload.described([latest[name] for name in names]), list(selection.notes)


def _measure(
    swept: Swept,
    keys: list[str],
    package: Package,
    writer: ResultsWriter,
    tools: Toolchain,
    measuring: Measuring,
    options: Options,
    progress: Progress,
    rounds: int,
) -> None:
    table, workload, sampler = writer.table, measuring.workload, measuring.sampler
    pairs = PairFile(writer.folder / writer.machine, options.device)
    if pairs.device != options.device:
        raise InputError(f"{writer.machine} holds results of --device {pairs.device}.", "Give another --machine.")
    proposer, trial_runs = tools.proposer(package, measuring.constraints), measuring.trial_runs
    # The core tier validates a lock of the built-in suites, so that the table does not depend on what is swept.
    core = () if _has_reproducer(options) else tuple(profile(package.name).core)
    proofs = TrialRuns(sampler, workload, core) if core and set(core) != set(workload.benchmarks or ()) else trial_runs

    def point_of(key: str) -> Point:
        return place(key, table, LockValidator(proposer, proofs.anew(), progress.stage), tools.wheels)

    # 1. Give each revision its lock.
    points, errors = {}, []
    for key in keys:
        try:
            points[key] = point_of(key)
        except (BuildError, MeasureError, InputError) as error:
            swept.problems[table.label(key)] = last_line(str(error))
            errors.append(error)
    if not points:
        raise errors[-1] if _has_reproducer(options) else MeasureError(str(errors[-1]), errors[-1].hint)

    # 2. Learn which benchmarks there are.
    ends = list(dict.fromkeys([*list(points.values())[:1], *list(points.values())[-1:]]))
    asked = digest(workload.identity, options.bench, options.metric, *(r for r in options.benchmarks if r.ignore))
    names, described, noted = _benchmarks(workload, trial_runs, ends, writer.folder, pairs.selections.get(asked, []))
    if edited := make_room(writer.folder, redact_json(described), workload.former_identity()):
        noted.append(notes.BenchmarksEdited(edited))
    writer.learn(described)
    pairs = PairFile(writer.folder / writer.machine, options.device)  # Its pairs may have moved.
    if not workload.benchmarks and names == redact_json(names):  # A name that is masked cannot be read back.
        pairs.selections[asked] = [f"{version} {name}" for name, version in map(writer.recorded_name, names)]
    swept.benchmarks = {writer.recorded_name(name)[0] for name in names}
    for note in (*workload.notes, *noted, *(f"warning: {note}" for note in writer.notes)):
        progress.stage(str(note))

    # 3. Time revisions together, and test on fresh processes whatever looks like a step.
    parts = (workload, sampler, trial_runs, measuring.settings, writer, pairs, tools.cache, swept.problems)
    sweeper = Sweeper(list(points), names, point_of, *parts)
    swept.measured = sweeper.measured
    sweeper.measure(rounds)
    sweeper.confirm()


def as_recorded(package: str, text: str | None, options: Options, root: Path) -> Swept:
    """A sweep that runs nothing. For a package on the index it needs no network."""
    if is_location(package):
        subject = open_package(open_toolchain(options), package, options.repo, "HEAD")
        name = history_name(subject.name, ranges.branch_of(subject, text))
    else:
        name = canonicalize_name(package.partition("[")[0])
        name = next((each for each in histories(root) if text and each == history_name(name, text)), name)
    if name not in histories(root):
        raise InputError(f"{results_folder(root, name)} holds no results.", "Leave out --rounds 0, or give --root.")
    return Swept(name, options.device)


def sweep(
    package: str,
    text: str | None,
    options: Options,
    progress: Progress,
    *,
    root: Path,
    rounds: int,
    machine: str | None,
    bisect: bool = False,
) -> Swept:
    """`text` is RANGE."""
    tools = open_toolchain(options)
    subject = open_package(tools, package, options.repo, "HEAD")
    name = history_name(subject.name, ranges.branch_of(subject, text))
    options, swept = _with_suite(options, root, subject.name), Swept(name, options.device, benchmarks=())
    with tools.cache.in_use(), writing(root, name, progress.stage):
        table = LockTable(root, name)
        writer = ResultsWriter(root, table, machine, options.device)
        if table.branch:
            keys, swept.left_out = ranges.commits(subject, table, text, options.releases_only)
        else:
            keys, swept.left_out = ranges.releases(tools.index, table, text, options.pre)
        swept.keys = keys
        swept.out_of_time = True
        with suppress(OutOfTime):
            # The results say what is lacking. A sample from the cache may be in them already, and would count twice.
            with open_measuring(replace(options, fresh=True), tools, subject.name, progress) as measuring:
                _measure(swept, keys, subject, writer, tools, measuring, options, progress, rounds)
            if bisect:
                # 4. Find the cause of each step that has none yet.
                search_causes(swept, package, subject, options, progress, root)
            swept.out_of_time = False
        swept.keys = [key for key in keys if key in table]
        update_repairs(root, name)
        if writer.folder.is_dir() and not config_of(root, table):
            write_config(root, table, subject.location, options.suite)
    return swept
