"""The executor that hands blocks to a cluster's workers."""

import logging
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import distributed
from distributed.comm.core import CommClosedError

from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BisectPerfError, BuildError, InputError, UnreachableError
from bisect_perf.measure.cluster import worker
from bisect_perf.measure.cluster.payloads import WheelPayload, WorkloadPayload, with_files
from bisect_perf.measure.probing import Limits
from bisect_perf.model import Point, digest
from bisect_perf.model.samples import Block, Failed, Sample
from bisect_perf.system.text import last_line, redact
from bisect_perf.workloads.files import Files
from bisect_perf.workloads.protocol import Workload

CONNECT_SECONDS = 10.0
WORKERLESS_SECONDS = 300.0
"""How long a cluster may be without workers, as while they wait in a batch queue."""
_POLL_SECONDS = 1.0
_Completion = Callable[[list[Sample]], list[Sample]]
_LOST = "The scheduler no longer answers."
_INSTALL = "Start the scheduler and the workers from an installation of this same version."
_RESUME = "No finished block is lost: the same command goes on from here."


class Cargo(NamedTuple):
    """What the client has and the workers need."""

    workload: Workload
    wheels: Wheels
    add_device_pins: Callable[[Point], Point]


class ClusterExecutor:
    """Gives each worker one block at a time. If a worker is lost, the scheduler gives its block to another."""

    def __init__(self, client: Any, cargo: Cargo, device: str, announce: Callable[[str], None]) -> None:
        self._client, self._cargo, self._announce = client, cargo, announce
        self._command_id, self._payloads = uuid.uuid4().hex, dict[object, Any]()
        try:
            client.run_on_scheduler(worker.installation)  # The scheduler unpickles every task, so it needs us too.
        except ImportError as error:
            raise InputError(f"The scheduler cannot run bisect-perf: {last_line(str(error))}", _INSTALL) from None
        self._workers()
        replies = client.run(worker.identify, worker.installation(), device, on_error="return")
        machines = [reply for reply in replies.values() if isinstance(reply, str)]
        for address, reply in replies.items():
            if isinstance(reply, BisectPerfError):
                raise type(reply)(f"{address}: {reply}", reply.hint)
            if not isinstance(reply, str | OSError):  # One that was lost meanwhile does no harm.
                raise InputError(f"The worker {address} cannot run bisect-perf: {last_line(str(reply))}", _INSTALL)
        self.machine, self.width = digest("cluster", sorted(set(machines))), max(1, len(machines))

    def _workers(self) -> list[str]:
        """The workers' addresses. If there are none, wait for some."""
        deadline = time.monotonic() + WORKERLESS_SECONDS
        while True:
            try:
                if workers := sorted(self._client.nthreads()):
                    return workers
            except OSError:
                raise UnreachableError(_LOST, _RESUME) from None
            if time.monotonic() >= deadline:
                raise UnreachableError("The cluster has no workers.", f"Start some with `dask worker`. {_RESUME}")
            self._announce("waiting for the cluster's workers")
            time.sleep(_POLL_SECONDS)

    def _submit(self, address: str, function: Callable[..., object], *arguments: object) -> Any:
        key = f"bisect-perf-{uuid.uuid4().hex}"
        return self._client.submit(function, *arguments, key=key, workers=[address], allow_other_workers=True)

    def _payload(self, address: str, key: object, pack: Callable[[], object]) -> Any:
        """Send a payload once, as a task's result. Unlike scattered data, that outlives the workers that hold it."""
        if key not in self._payloads:
            self._payloads[key] = self._submit(address, partial(worker.deliver, pack()))
        return self._payloads[key]

    def _wheel(self, address: str, point: Point) -> Any:
        """A worker may not reach the repository, so what needs a build is built here."""
        wheel = point.revision and self._cargo.wheels.of(point.revision, point.python)
        if not wheel or wheel.origin == "wheel":
            return None
        return self._payload(address, (wheel.path, *wheel.edits.items()), partial(WheelPayload.of, wheel))

    def _start(self, address: str, block: Block, limits: Limits) -> tuple[Any, _Completion]:
        """The task for the points that can be built, and how to complete its samples with the others'."""
        runs, wheels, with_device_pins, failures = [], [], {}, []
        for run, point in enumerate(block.points):
            try:
                with_device_pins[point] = self._cargo.add_device_pins(point)
                wheels.append(self._wheel(address, point))
                runs.append(run)
            except BuildError as error:
                failures += [Failed(point, n, str(error), run=run, role=block.role) for n in block.benchmarks]

        def complete(samples: list[Sample]) -> list[Sample]:
            return sorted([*failures, *(replace(s, run=runs[s.run]) for s in samples)], key=lambda s: s.run)

        sent = replace(block, points=tuple(block.points[run] for run in runs))
        current = with_files(self._cargo.workload, Files())
        task = worker.Task(self._command_id, worker.installation(), sent, limits, with_device_pins, current)
        workload = self._payload(address, "workload", partial(WorkloadPayload.of, self._cargo.workload))
        return self._submit(address, partial(worker.work, task), workload, wheels), complete

    def run(self, blocks: Sequence[Block], limits: Limits) -> Iterator[tuple[int, list[Sample]]]:
        waiting, news = deque(enumerate(blocks)), threading.Event()
        running: dict[Any, tuple[str, int, _Completion]] = {}
        while waiting or running:
            with _translated(self._client):
                busy = {address for address, _, _ in running.values()}
                for address in [address for address in self._workers() if address not in busy][: len(waiting)]:
                    position, block = waiting.popleft()
                    future, complete = self._start(address, block, limits)
                    running[future] = (address, position, complete)
                    future.add_done_callback(lambda _: news.set())
            news.wait(_POLL_SECONDS)
            news.clear()
            for future in [future for future in running if future.done()]:
                # A result that was lost with its worker is being computed again.
                with _translated(self._client), suppress(TimeoutError):
                    samples = future.result(_POLL_SECONDS)
                    _, position, complete = running.pop(future)
                    yield position, complete(samples)

    def close(self) -> None:
        with suppress(Exception):  # The cluster may be gone, and its scratch files are no reason to fail.
            if self._client.status == "running":
                self._client.run(worker.clean_up, self._command_id, on_error="ignore")


@contextmanager
def _translated(client: Any) -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker:
        hint = f"See the workers' logs; --max-memory may keep a benchmark within their limits. {_RESUME}"
        raise UnreachableError("Every worker that took one of the blocks died.", hint) from None
    except Exception as error:
        if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
            raise UnreachableError(_LOST, _RESUME) from None
        raise


@contextmanager
def connect(address: str, cargo: Cargo, device: str, announce: Callable[[str], None]) -> Iterator[ClusterExecutor]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Its tracebacks say again what we say.
    hint = "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Cannot use --cluster {redact(address)}: {last_line(str(error))}", hint) from None
    except OSError:
        raise UnreachableError(f"No scheduler answers at {redact(address)}.", hint) from None
    with client:
        with _translated(client):
            executor = ClusterExecutor(client, cargo, device, announce)
        try:
            yield executor
        finally:
            executor.close()
