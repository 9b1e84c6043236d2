"""Which installed package a module belongs to, and how much of a benchmark's time each package takes."""

from collections import defaultdict
from collections.abc import Collection
from importlib.metadata import distributions

from packaging.utils import canonicalize_name

from bisect_perf.measure.inspection.observer import Observer, Side
from bisect_perf.measure.inspection.sources import Suspects
from bisect_perf.measure.probing import Limits
from bisect_perf.model.environment import Environment

_COMPILED = ("compiling", "execution")
"""JAX spends these phases in jaxlib, where there is no Python frame to see."""


def _modules(environment: Environment) -> dict[str, set[str]]:
    """The top-level modules that each package installs."""
    found: dict[str, set[str]] = {
        canonicalize_name(each.name): {file.parts[0].removesuffix(".py") for file in each.files or ()}
        for each in distributions(path=[str(environment.dependencies)])
    }
    if revision := environment.point.revision:
        found[revision.package] = set(environment.modules)
    return found


def modules_of(environment: Environment, packages: Collection[str]) -> set[str]:
    return {module for name, modules in _modules(environment).items() if name in packages for module in modules}


def seconds_by_package(side: Side, limits: Limits) -> dict[str, float]:
    """A moment goes to the innermost package on the stack. The others there ran too, and so are named with 0."""
    environment = side.runner.build(side.point)
    owners = {module: name for name, modules in _modules(environment).items() for module in modules}
    (window,) = Observer(side, Suspects(owners, reproducer=False)).profile(limits, memory=False)
    seconds: dict[str, float] = defaultdict(float)
    for cost in window.samples:
        tops = (frame.file.partition("/")[0].removesuffix(".py") for frame in cost.stack if frame.origin == "package")
        for depth, package in enumerate(owners[top] for top in tops):
            seconds[package] += 0.0 if depth or cost.kind in _COMPILED else cost.amount
    if compiled := sum(window.seconds.get(phase, 0.0) for phase in _COMPILED):
        seconds["jaxlib"] += compiled
    return dict(seconds)
