"""Giving a revision its place in the lock table."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bisect_perf.environments.locks import Lock, LockProposer
from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BuildError
from bisect_perf.model import Point, Revision, pin_lines
from bisect_perf.pipeline.validation import LockValidator
from bisect_perf.tracking.lock_table import LockedRelease, LockSpan, LockTable


def _fitting(
    table: LockTable, proposer: LockProposer, revision: Revision, version: str
) -> Iterator[tuple[LockSpan, Lock]]:
    """The locks of the releases around `version` that meet the revision's requirements, or can by adding pins."""
    for neighbour in table.neighbours(version):
        base = replace(table.point(neighbour), revision=None, variables=proposer.constraints.variables)
        lock = Lock(base.repinned({proposer.companion.name: None}) if proposer.companion else base)
        with suppress(BuildError):
            yield table.span(neighbour), proposer.widened(lock, revision) if proposer.lacks(lock, revision) else lock


def place_release(version: str, table: LockTable, validator: LockValidator, wheels: Wheels) -> Point:
    """A release's point. An unseen release joins a neighbour's span if it runs there, or else starts one."""
    proposer, revision = validator.proposer, Revision(table.package, version)
    if version not in table.versions:
        fitting = _fitting(table, proposer, revision, version)
        span, lock = next((fit for fit in fitting if not validator.failures(fit[1], [revision])), (None, None))
        if span is None or lock is None:
            lock = validator.own(revision)
            table.spans.append(span := LockSpan(lock.base.python, pin_lines(lock.base.pins), {}))
        point = proposer.point(lock, revision)
        added = [line for line in pin_lines(point.pins) if line not in span.pins]
        span.releases[version] = LockedRelease(
            proposer.package.day(revision), wheels.of(revision, point.python).origin, added
        )
        table.save()
    return replace(table.point(version), variables=proposer.constraints.variables)


def place_commit(commit: str, table: LockTable, validator: LockValidator) -> Point:
    """A commit's point: on the lock of the release that it follows, if that meets its requirements."""
    proposer, revision = validator.proposer, Revision(table.package, commit=commit)
    version = proposer.package.releases_around(commit)[0]
    for known in [version] if version else table.versions[-1:]:
        for _, lock in _fitting(table, proposer, revision, known):
            return proposer.point(lock, revision)
    return proposer.point(validator.own(revision), revision)
