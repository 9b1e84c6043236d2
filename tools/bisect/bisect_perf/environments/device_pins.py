"""Adding what a device needs to a point, such as the CUDA packages that match its jaxlib.

These pins follow from the companion's version, so no search moves them alone, and locks leave them out.
"""

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from bisect_perf.environments.resolver import Resolver, Target, as_requirements, exact_version
from bisect_perf.errors import BuildError, InputError
from bisect_perf.model import Point
from bisect_perf.profiles import Companion, companions


def _requirements(companion: Companion, device: str, version: str) -> list[Requirement]:
    known = companion.device_requirements.get(device, {})
    fitting = [lines for versions, lines in known.items() if SpecifierSet(versions).contains(version, prereleases=True)]
    if not fitting:
        raise BuildError(
            f"The index has no {device.upper()} packages for {companion.name} {version}.",
            f"Choose later versions, or a later {companion.name} with --with.",
        )
    return [Requirement(line.format(version=version)) for lines in fitting for line in lines]


def _pins(resolver: Resolver, point: Point, companion: Companion, version: str) -> dict[str, str]:
    """Resolve them as of the companion's day. The point's own pins hold, unless that version dictates others."""
    wanted = _requirements(companion, point.device, version)
    target = Target(point.python, resolver.index.release(companion.name, version).day)
    pins, dictated = resolver.resolve(target, wanted).pins, {r.name for r in wanted if exact_version(r)}
    held = as_requirements(pin for pin in point.pins if pin[0] in pins.keys() - dictated)
    return resolver.resolve(target, [*wanted, *held]).pins if held else pins


def with_device_pins(resolver: Resolver, point: Point) -> Point:
    if point.device == "cpu":
        return point
    versions: dict[str, str | None] = dict(point.pins)
    if point.revision:
        versions[point.revision.package] = point.revision.version
    for companion in companions().values():
        if version := versions.get(companion.name):
            return point.repinned(_pins(resolver, point, companion, version))
    needed = " or ".join(companions())
    raise InputError(
        f"--device {point.device} runs {needed} there, and {point} does not depend on it.",
        f"Add --with {needed}, or leave out --device.",
    )
