"""Giving a revision its place in the lock table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bisect_perf.environments.locks import Lock, LockProposer
from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BuildError
from bisect_perf.measure.locks import LockValidator
from bisect_perf.model import Pins, Point, Revision, of_pin, pin_lines
from bisect_perf.tracking.lock_table import LockedRelease, LockSpan, LockTable


def _recordable(pins: Pins) -> list[str]:
    """A table holds only releases. What a commit takes from a path or from git follows from the commit itself."""
    return pin_lines(tuple(pin for pin in pins if not of_pin(*pin).commit))


def _lock_of(key: str, table: LockTable, proposer: LockProposer) -> Lock:
    base = replace(table.point(key), revision=None, variables=proposer.constraints.variables)
    return Lock(base.repinned({proposer.companion.name: None}) if proposer.companion else base)


def recorded_locks(root: Path, proposer: LockProposer) -> Callable[[Revision], Lock | None]:
    """Gives a function that finds a revision's lock in the tables of its package's releases and branches."""
    package = proposer.package.name
    names = [package, *sorted(path.parent.name for path in root.glob(f"envs/{package}@*/locks.json"))]
    tables = [LockTable(root, name) for name in names]

    def recorded(revision: Revision) -> Lock | None:
        key = str(revision.version or revision.commit)
        locks = (_lock_of(key, t, proposer) for t in tables if key in t and not proposer.lacks_platform(t.point(key)))
        return next(locks, None)

    return recorded


def _fitting(
    keys: Sequence[str], table: LockTable, proposer: LockProposer, revision: Revision
) -> Iterator[tuple[LockSpan, Lock]]:
    """The locks of those keys that meet the revision's requirements, or can by adding pins."""
    for key in keys:
        with suppress(BuildError):
            yield table.span(key), proposer.fitted(_lock_of(key, table, proposer), [revision])


def _enter(key: str, table: LockTable, validator: LockValidator, wheels: Wheels) -> None:
    proposer, revision = validator.proposer, table.revision(key)

    def joined() -> tuple[LockSpan, Lock] | None:
        fitting = _fitting(table.neighbours(key), table, proposer, revision)
        return next((fit for fit in fitting if not validator.failures(fit[1], [revision])), None)

    if not (found := joined()):
        own = validator.own(revision)
        # What fails on its own lock too has been given up just now, and is no reason to move any pin.
        if not (found := joined()):
            found = LockSpan(own.base.python, _recordable(own.base.pins), {}), own
    span, point = found[0], proposer.point(found[1], revision)
    added = [line for line in _recordable(point.pins) if line not in span.pins]
    entry = LockedRelease(proposer.package.day(revision), wheels.of(revision, point.python).origin, added)
    if table.branch:
        entry.position, entry.tag = table.positions[key], proposer.package.history().tags_by_commit().get(key)
    if not span.releases:
        table.spans.append(span)
    span.releases[key] = entry


def _widen(key: str, table: LockTable, proposer: LockProposer) -> None:
    """Add what these benchmarks need to the whole span, so that neighbours have the same version of it."""
    lock = _lock_of(key, table, proposer)
    try:
        wider = proposer.fitted(lock, [table.revision(key)])
        if unmet := proposer.unmet_constraints(proposer.point(wider, table.revision(key))):
            raise BuildError(f"It has another version of {unmet[0].name}.")
    except BuildError as error:
        reason = "A recorded lock never moves, so sweep with another --root, or without --with and --python."
        raise BuildError(f"{error}\nIts recorded lock cannot serve what is asked. {reason}") from None
    span = table.span(key)
    span.pins = sorted({*span.pins, *_recordable(tuple(set(wider.base.pins) - set(lock.base.pins)))})


def place(key: str, table: LockTable, validator: LockValidator, wheels: Wheels) -> Point:
    """A revision's point. An unseen revision joins a neighbour's span if it runs there, or else starts one."""
    constraints = validator.proposer.constraints
    if key not in table:
        _enter(key, table, validator, wheels)
        table.save()
    elif validator.proposer.unmet_constraints(point := table.point(key)) or constraints.python not in (
        None,
        point.python,
    ):
        _widen(key, table, validator.proposer)
        table.save()
    point = replace(table.point(key), variables=constraints.variables)
    if not validator.proposer.lacks_platform(point):
        return validator.proposer.with_own_siblings(point)
    # The table was made on another kind of machine. It stays as it is, and this one gets the nearest that it can run.
    revision = table.revision(key)
    return validator.proposer.point(validator.proposer.for_this_platform(point), revision)


def commit_point(commit: str, table: LockTable, validator: LockValidator) -> Point:
    """A commit's point for asv: on its own lock in the table, or else on that of the release that it follows."""
    proposer, revision = validator.proposer, Revision(table.package, commit=commit)
    follows = None if table.branch else proposer.package.releases_around(commit)[0]
    keys = [commit] if commit in table else table.neighbours(follows) if follows else table.versions[-1:]
    for _, lock in _fitting(keys, table, proposer, revision):
        return proposer.point(lock, revision)
    return proposer.point(validator.own(revision), revision)
