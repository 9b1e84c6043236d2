"""The standalone reproducer of a search: its ends as requirements that any installer takes."""

from collections.abc import Sequence
from itertools import starmap

from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.model import DEVICE, Point, Revision, of_pin
from bisect_perf.report.model import Culprit
from bisect_perf.report.reproducer import End, reproducer
from bisect_perf.system import interrupts
from bisect_perf.system.text import cause_of
from bisect_perf.workloads.protocol import Workload


def _requirement(tools: Toolchain, revision: Revision) -> str:
    """A commit of a repository that has no web address can only be had from the folder that it lies in."""
    if not revision.commit:
        return f"{revision.package}=={revision.version}"
    package = tools.packages.get(revision.package)
    repository, folder = package.history(), package.project_folder(revision.commit)
    url = package.web or (repository.location if "://" in repository.location else repository.top.as_uri())
    return f"{package.name} @ git+{url}@{revision.commit}" + (f"#subdirectory={folder}" if folder.parts else "")


def _end(tools: Toolchain, point: Point, unnamed: str) -> End:
    pins = (point if interrupts.asked() else tools.add_device_pins(point)).pins
    revisions = [*filter(None, [point.revision]), *starmap(of_pin, pins)]
    label = f"{point.revision.package} {point}" if point.revision else f"{unnamed} versions, on Python {point.python}"
    variables = {name: value for name, value in point.variables if name != DEVICE}
    return End(label, point.python, tuple(_requirement(tools, each) for each in revisions), variables)


def bug_reproducer(
    tools: Toolchain, workload: Workload, ends: Sequence[Point], culprits: Sequence[Culprit]
) -> tuple[str, list[str]]:
    """The script for the benchmark that a culprit moved most, or a note on why not. It must never cost the answer."""
    changes = (change for culprit in culprits for change in culprit.changes)
    if not (change := max(changes, key=lambda each: each.factor, default=None)):
        return "", []
    try:
        good, bad = _end(tools, ends[0], "the earlier"), _end(tools, ends[-1], "the later")
        return reproducer(workload.standalone(change.benchmark), good, bad), []
    except Exception as error:
        return "", [f"The report has no standalone reproducer: {cause_of(error)}."]
