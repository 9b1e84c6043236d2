"""Running a workload once at a release of `demo`, without a search around it."""

import sys
import tempfile
from pathlib import Path

from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.measure.probing import Limits
from bisect_perf.measure.runner import Runner
from bisect_perf.model import Point, Revision
from bisect_perf.model.samples import Block
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.outcome import LISTING
from bisect_perf.workloads.protocol import WorkloadSpec


class OneProcess:
    """`demo.COST` is 1 in release 1.0, and 2 in 2.0."""

    def __init__(self, index, **spec):
        for cost in (1, 2):
            index.publish("demo", f"{cost}.0", f"COST = {cost}\n")
        tools = Toolchain(Cache())
        self.workload = open_workload(WorkloadSpec(package="demo", **spec), tools.cache)
        lasting = Path(tempfile.mkdtemp(dir=Path.cwd().parent))
        self.runner = Runner(self.workload, tools.builder.environment, tools.cache, lasting)

    def block(self, versions, *names, timeout=60, memory=None, pins=(), **how):
        """Each version's samples."""
        points = [Point("{}.{}".format(*sys.version_info), pins, Revision("demo", each)) for each in versions]
        return self.runner.run(Block(tuple(points), names or (LISTING,), **how), Limits(timeout, memory))

    def __call__(self, *names, version="1.0", timeout=60):
        return self.block([version], *names, timeout=timeout)[0]
