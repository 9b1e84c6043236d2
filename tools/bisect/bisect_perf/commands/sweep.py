"""Measuring the releases that `results/` lacks."""

import random
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.version import Version

from bisect_perf.commands.setup import Session, check, open_session
from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.errors import BuildError, InputError, MeasureError
from bisect_perf.history.index import Index
from bisect_perf.history.package import is_location
from bisect_perf.model import Block, Point, digest
from bisect_perf.options import Options
from bisect_perf.pipeline.operands import open_package
from bisect_perf.profiles import profile, profiles
from bisect_perf.report.progress import Progress
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import locked
from bisect_perf.system.text import last_line
from bisect_perf.tracking.placement import Placer
from bisect_perf.tracking.results import Recorder
from bisect_perf.tracking.spans import LockTable
from bisect_perf.workloads import catalogue


@dataclass
class Swept:
    measured: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)
    """By release, or by release and benchmark."""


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
    session: Session, table: LockTable, recorder: Recorder, points: dict[str, Point], rounds: int, swept: Swept
) -> None:
    cache = session.workshop.cache
    # asv's format cannot tell a skipped benchmark from one that was never tried, so the cache remembers.
    keys = {
        version: digest(session.lab.executor.machine, session.workload.identity, point)
        for version, point in points.items()
    }
    settled = {version: set(cache.recall("skips", keys[version]) or ()) for version in points}
    failed: set[tuple[str, str]] = set()
    for number in range(1, rounds + 1):
        blocks = {}
        for version in random.Random(number).sample(list(points), len(points)):
            counts = recorder.counts(version)
            lacking = (name for name in session.benchmarks or () if counts.get(name, 0) < number)
            if names := tuple(
                name for name in lacking if name not in settled[version] and (version, name) not in failed
            ):
                blocks[version] = Block((points[version],), names)
        for position, samples in session.lab.executor.run(list(blocks.values()), session.lab.limits):
            version = list(blocks)[position]
            session.progress.measured(f"round {number} of {rounds}", samples)
            recorder.add(version, table.entry(version).day, samples)
            swept.measured.add(version)
            for sample in samples:
                if sample.skipped:
                    settled[version].add(sample.benchmark)
                elif sample.error or sample.lower_bound:
                    failed.add((version, sample.benchmark))
                    swept.problems[f"{version} {sample.benchmark}"] = last_line(sample.error) or "timed out"
            cache.remember("skips", keys[version], sorted(settled[version]))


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
    check(options)
    workshop, swept = EnvironmentBuilder(Cache(options.cache_dir)), Swept()
    name = None if is_location(package) else open_package(workshop, package, options.repo, "HEAD").name
    if name is None or not profile(name).core:
        raise InputError(f"{package} is not a tracked package.", f"These are: {', '.join(profiles())}.")
    recorder = Recorder(root, name, machine, catalogue.of_package(catalogue.describe(workshop.cache), name))
    with (
        locked(workshop.cache.folder("locks") / f"sweep-{digest(str(root.resolve()), name)}"),
        open_session(options, workshop, name, progress) as session,
    ):
        for warning in recorder.warnings:
            progress.stage(f"warning: {warning}")
        table, points = LockTable(root, name), {}
        # A lock is proven by the core tier, so that the table does not depend on what is swept.
        placer = Placer(replace(session, benchmarks=profile(name).core), table)
        for version in select(workshop.index, table, releases):
            try:
                points[version] = placer.release(version)
            except (BuildError, MeasureError, InputError) as error:
                swept.problems[version] = last_line(str(error))
        _measure(session, table, recorder, points, rounds, swept)
    return swept
