"""Where an end is gone, yanked or unable to run: the command with the nearest releases that work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from packaging.version import InvalidVersion, Version

from bisect_perf.errors import BisectPerfError, BuildError, InputError, MeasureError, MissingImportError, OutOfTime
from bisect_perf.history.index import Index
from bisect_perf.history.package import Package
from bisect_perf.measure.locks import LockValidator
from bisect_perf.model import Revision
from bisect_perf.options import Options, command_line
from bisect_perf.report import notes
from bisect_perf.report.notes import Note


def _usable(index: Index, name: str) -> list[Version]:
    return [release.version for release in index.releases(name) if release.ordinary]


def _nearest(
    end: Version, other: Version, usable: Sequence[Version], works: Callable[[Version], bool]
) -> Version | None:
    """The release just outside the range comes first, since it keeps all of the range.

    Releases that fail come in a row, so inside the range the first that works is found by halving.
    """
    towards_other = sorted(usable, reverse=end > other)
    outside = [each for each in towards_other if each != end and (each < end) == (end < other)]
    inside = [each for each in towards_other if min(end, other) < each < max(end, other)]
    if found := next(filter(works, [*outside[-1:], *inside[:1]]), None):
        return found
    inside = inside[1:]
    while inside:
        middle = len(inside) // 2
        found, inside = (inside[middle], inside[:middle]) if works(inside[middle]) else (found, inside[middle + 1 :])
    return found


def _replaced(package: Package, ends: list[Version], validator: LockValidator, unbuilt: bool) -> list[Version] | None:
    assert package.index
    index, usable = package.index, _usable(package.index, package.name)

    def works(version: Version) -> bool:
        is_there = index.find(package.name, str(version))
        return bool(is_there and validator.shared([Revision(package.name, str(version))]))

    if (
        not usable
        or ends[0] >= ends[1]
        or any(end > usable[-1] and not index.find(package.name, str(end)) for end in ends)
    ):
        return None  # It is a slip of the hand, and trying releases would only delay the error.
    broken = [not works(end) for end in ends]
    is_gone = not all(index.find(package.name, str(end)) for end in ends)
    # A reproducer that fails at both ends is likelier to be at fault than they are.
    if not any(broken) or (all(broken) and not (unbuilt or is_gone)):
        return None
    good = _nearest(ends[0], ends[1], usable, works) if broken[0] else ends[0]
    bad = _nearest(ends[1], good, usable, works) if good and broken[1] else ends[1]
    return [good, bad] if good and bad else None


@contextmanager
def offering_nearest(
    package: Package, operands: Sequence[str], options: Options, validator: Callable[[], LockValidator]
) -> Iterator[None]:
    """Add that command to an error about the ends, if both are releases."""
    try:
        yield
    except MissingImportError:
        raise
    except (InputError, BuildError, MeasureError) as error:
        with suppress(InvalidVersion, BisectPerfError, OutOfTime):
            ends = [*map(Version, operands[1:])]
            if package.index and (found := _replaced(package, ends, validator(), isinstance(error, BuildError))):
                command = command_line([operands[0], *map(str, found)], options)
                error.hint = f"{error.hint}\nThese are the nearest releases that run:\n  {command}"
        raise


def yanked_notes(package: Package, ends: Sequence[Revision], operand: str, options: Options) -> tuple[Note, ...]:
    """A yanked end can still be measured, but people cannot install it by chance."""
    if not (package.index and all(end.version for end in ends)):
        return ()
    releases = [package.index.release(package.name, str(end.version)) for end in ends]
    if not (yanked := [str(release.version) for release in releases if release.yanked]):
        return ()
    usable, (low, high) = _usable(package.index, package.name), (release.version for release in releases)
    good, bad = (
        _nearest(release.version, other, usable, lambda version: True) if release.yanked else release.version
        for release, other in zip(releases, (high, low), strict=True)
    )
    command = command_line([operand, str(good), str(bad)], options) if good and bad and good < bad else ""
    return (notes.Yanked(yanked, command=command),)
