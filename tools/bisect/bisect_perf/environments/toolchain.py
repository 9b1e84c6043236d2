"""Making the parts that read histories and build environments, once for a command or a cluster's worker."""

import functools
from collections.abc import Callable

from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.environments.companions import CompanionResolver
from bisect_perf.environments.device_pins import with_device_pins
from bisect_perf.environments.locks import Constraints, LockProposer
from bisect_perf.environments.pythons import Pythons
from bisect_perf.environments.resolver import Resolver
from bisect_perf.environments.uv import Uv
from bisect_perf.environments.wheels import Wheels
from bisect_perf.history.index import Index
from bisect_perf.history.package import Package, Packages
from bisect_perf.history.settings import read_settings
from bisect_perf.model import Point
from bisect_perf.system.cache import Cache


class Toolchain:
    """Only entry points hold one of these. Everything below them is given just the parts that it uses.

    A worker passes `add_device_pins`, because its client has resolved those pins for the whole cluster.
    """

    def __init__(self, cache: Cache, add_device_pins: Callable[[Point], Point] | None = None) -> None:
        settings = read_settings()
        uv = Uv(settings, cache)
        self.cache, self.index, self.pythons = cache, Index(settings, cache), Pythons(uv)
        self.packages = Packages(cache, self.index)
        self.wheels = Wheels(cache, self.index, self.packages, uv, self.pythons)
        self.companions = CompanionResolver(self.index, self.packages, self.wheels)
        self.resolver = Resolver(cache, self.index, uv, self.pythons, self.companions)
        self.add_device_pins = add_device_pins or functools.cache(functools.partial(with_device_pins, self.resolver))
        self.builder = EnvironmentBuilder(
            cache, self.index, uv, self.pythons, self.wheels, self.packages, self.add_device_pins
        )

    def proposer(self, package: Package, constraints: Constraints) -> LockProposer:
        return LockProposer(
            package, constraints, self.resolver, self.wheels, self.companions, self.pythons, self.packages
        )
