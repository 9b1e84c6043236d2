"""One revision's environment, for a user to look around in."""

from bisect_perf.cache import Cache
from bisect_perf.environments import kits
from bisect_perf.environments.locks import Locksmith
from bisect_perf.environments.workshop import Environment, Workshop
from bisect_perf.hunt.session import check, wishes
from bisect_perf.hunt.subjects import open_package, read_revision
from bisect_perf.measure import workloads
from bisect_perf.options import Options
from bisect_perf.report.progress import Progress


def environment_of(package: str, revision: str, options: Options, progress: Progress) -> Environment:
    """With the dependencies of the revision's day, and those of the package's built-in suites."""
    check(options)
    workshop = Workshop(Cache(options.cache_dir))
    kits.supply(workshop)
    subject = open_package(workshop, package, options.repo, revision)
    wanted = read_revision(workshop, subject, revision)
    progress.stage(f"building {subject.name} {wanted}")
    smith = Locksmith(workshop, subject, wishes(options, workloads.builtin(subject.name)))
    return workshop.environment(smith.point(smith.propose([wanted], subject.day(wanted)), wanted))
