"""What is measured.

A `WorkloadSpec` enters, and a `Workload` leaves: it tells the probe what to run, and reads samples from what the probe
reports. Nothing here starts a measured process. To add a kind, write a module that implements `protocol.Workload`,
and name it in `KINDS`.
"""

from dataclasses import replace

from bisect_perf.system.cache import Cache
from bisect_perf.workloads.asv_suite import AsvSuite
from bisect_perf.workloads.builtin import Builtin
from bisect_perf.workloads.command import Command
from bisect_perf.workloads.notebook import Notebook
from bisect_perf.workloads.protocol import Workload, WorkloadSpec
from bisect_perf.workloads.pytest_tests import PytestTests
from bisect_perf.workloads.script import Script
from bisect_perf.workloads.session import Session
from bisect_perf.workloads.statement import Statement

KINDS: tuple[type[Workload], ...] = (Session, Notebook, Script, Command, Statement, PytestTests, AsvSuite, Builtin)
"""The first kind that accepts a spec serves it. The built-in suites accept any."""


def open_workload(spec: WorkloadSpec, cache: Cache) -> Workload:
    workload = next(kind for kind in KINDS if kind.accepts(spec))(spec, cache)
    workload.files = replace(workload.files, shared=tuple(path.resolve() for path in spec.share))
    workload.stdin = spec.stdin or b""
    return workload
