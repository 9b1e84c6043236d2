"""Adding what a device needs to a point, such as the CUDA packages that match its jaxlib.

A kit follows from the companion's version, so no search moves it alone, and locks leave it out.
"""

from functools import cache, partial

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.environments.resolver import Resolver, exact_version
from bisect_perf.errors import BuildError, InputError
from bisect_perf.model import Point
from bisect_perf.profiles import Companion, companions


def _requirements(companion: Companion, device: str, version: str) -> list[Requirement]:
    kits = companion.kits.get(device, {})
    fitting = [lines for versions, lines in kits.items() if SpecifierSet(versions).contains(version, prereleases=True)]
    if not fitting:
        raise BuildError(
            f"The index has no {device.upper()} packages for {companion.name} {version}.",
            f"Choose later ends, or a later {companion.name} with --with.",
        )
    return [Requirement(line.format(version=version)) for lines in fitting for line in lines]


def _kit(workshop: EnvironmentBuilder, point: Point, companion: Companion, version: str) -> dict[str, str]:
    """As of the companion's day. The point's own pins hold, unless the companion's version dictates them."""
    wanted = _requirements(companion, point.device, version)
    resolver = Resolver(workshop, point.python, workshop.index.release(companion.name, version).day, None)
    kit, dictated = resolver.resolve(wanted).pins, {r.name for r in wanted if exact_version(r)}
    held = [Requirement(f"{name}=={pin}") for name, pin in point.pins if name in kit.keys() - dictated]
    return resolver.resolve([*wanted, *held]).pins if held else kit


def _outfitted(workshop: EnvironmentBuilder, point: Point) -> Point:
    if point.device == "cpu":
        return point
    versions: dict[str, str | None] = dict(point.pins)
    if point.revision:
        versions[point.revision.package] = point.revision.version
    for companion in companions().values():
        if version := versions.get(companion.name):
            return point.repinned(_kit(workshop, point, companion, version))
    needed = " or ".join(companions())
    raise InputError(
        f"--device {point.device} runs {needed} there, and {point} does not depend on it.",
        f"Add --with {needed}, or leave out --device.",
    )


def supply(workshop: EnvironmentBuilder) -> None:
    """Have a workshop install each point's kit."""
    workshop.outfit = cache(partial(_outfitted, workshop))
