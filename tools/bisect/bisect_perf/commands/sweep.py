"""Measuring the releases that `results/` lacks."""

import random
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

from bisect_perf.commands.operands import open_package
from bisect_perf.commands.setup import holding_cache, open_measuring, open_toolchain
from bisect_perf.errors import BuildError, InputError, MeasureError
from bisect_perf.history.index import Index
from bisect_perf.history.package import is_location
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Block, Point, digest
from bisect_perf.options import Options
from bisect_perf.pipeline.smoke_runs import SmokeRuns
from bisect_perf.pipeline.validation import LockValidator
from bisect_perf.profiles import profile, profiles
from bisect_perf.report.progress import Progress
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import locked
from bisect_perf.system.text import last_line
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.placement import place_release
from bisect_perf.tracking.results import ResultsWriter
from bisect_perf.workloads import catalogue
from bisect_perf.workloads.protocol import Workload


@dataclass
class Swept:
    measured: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)
    """What went wrong, by release or by release and benchmark."""


def select(index: Index, table: LockTable, text: str | None) -> list[str]:
    """`A..B` includes both, and either may be left out. Commas join ranges and single versions.

    `NEW` runs from the lock table's last release, which a new release is to be compared with.
    """
    known = [release.version for release in index.releases(table.package) if release.ordinary]

    def version(word: str) -> Version:
        return index.release(table.package, word.strip()).version

    chosen = set()
    if not text or text == "NEW":
        text = f"{(table.versions or known)[-1 if text or not table.versions else 0]}.."
    for part in filter(None, text.split(",")):
        low, dots, high = part.partition("..")
        first = version(low) if low else known[0]
        last = version(high) if high else known[-1] if dots else first
        if first > last:
            raise InputError(f"The range {part} runs backwards.", "Give the older release first.")
        chosen |= {first, last, *(other for other in known if first < other < last)}
    return [str(each) for each in sorted(chosen)]


def _measure(
    sampler: Sampler,
    workload: Workload,
    cache: Cache,
    writer: ResultsWriter,
    table: LockTable,
    points: dict[str, Point],
    rounds: int,
    progress: Progress,
) -> Swept:
    swept = Swept()
    # asv's format cannot tell a skipped benchmark from one that was never tried, so the cache remembers.
    keys = {version: digest(sampler.executor.machine, workload.identity, point) for version, point in points.items()}
    skipped = {version: set(cache.recall("skips", keys[version]) or ()) for version in points}
    failed: set[tuple[str, str]] = set()
    for number in range(1, rounds + 1):
        blocks = {}
        for version in random.Random(number).sample(list(points), len(points)):
            counts = writer.counts(version)
            lacking = (name for name in workload.benchmarks or () if counts.get(name, 0) < number)
            if names := tuple(
                name for name in lacking if name not in skipped[version] and (version, name) not in failed
            ):
                blocks[version] = Block((points[version],), names)
        for position, samples in sampler.executor.run(list(blocks.values()), sampler.limits):
            version = list(blocks)[position]
            progress.measured(f"round {number} of {rounds}", samples)
            writer.add(version, table.entry(version).day, samples)
            swept.measured.add(version)
            for sample in samples:
                if sample.skipped:
                    skipped[version].add(sample.benchmark)
                elif sample.error or sample.lower_bound:
                    failed.add((version, sample.benchmark))
                    swept.problems[f"{version} {sample.benchmark}"] = last_line(sample.error) or "timed out"
            cache.remember("skips", keys[version], sorted(skipped[version]))
    return swept


@holding_cache
def sweep(
    package: str,
    releases: str | None,
    options: Options,
    progress: Progress,
    *,
    root: Path,
    rounds: int,
    machine: str | None,
) -> Swept:
    """Each round takes one sample of every release, in a new order, and is saved as it goes."""
    tools = open_toolchain(options)
    name = None if is_location(package) else open_package(tools, package, options.repo, "HEAD").name
    if name is None or not profile(name).core:
        raise InputError(f"{package} is not a tracked package.", f"These are: {', '.join(profiles())}.")
    writer = ResultsWriter(root, name, machine, catalogue.of_package(catalogue.describe(tools.cache), name))
    with (
        locked(tools.cache.folder("locks") / f"sweep-{digest(str(root.resolve()), name)}"),
        open_measuring(options, tools, name, progress) as measuring,
    ):
        for warning in writer.notes:
            progress.stage(f"warning: {warning}")
        table, points, unplaced = LockTable(root, name), {}, {}
        proposer = tools.proposer(tools.packages.get(name), measuring.constraints)
        for version in select(tools.index, table, releases):
            try:
                # The core tier validates a lock, so that the table does not depend on what is swept.
                core = SmokeRuns(measuring.sampler, measuring.workload, profile(name).core)
                points[version] = place_release(
                    version, table, LockValidator(proposer, core, progress.stage), tools.wheels
                )
            except (BuildError, MeasureError, InputError) as error:
                unplaced[version] = last_line(str(error))
        swept = _measure(measuring.sampler, measuring.workload, tools.cache, writer, table, points, rounds, progress)
    return Swept(swept.measured, unplaced | swept.problems)
