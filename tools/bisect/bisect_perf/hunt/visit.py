"""One revision's environment, for a user to look around in."""

from bisect_perf.cache import Cache
from bisect_perf.environments import kits
from bisect_perf.environments.locks import Locksmith
from bisect_perf.environments.workshop import Environment, Workshop
from bisect_perf.errors import BuildError
from bisect_perf.hunt.session import check, wishes
from bisect_perf.hunt.subjects import open_package
from bisect_perf.hunt.worktree import revisions_of
from bisect_perf.measure import workloads
from bisect_perf.options import Options
from bisect_perf.report.progress import Progress


def environment_of(package: str, revision: str, options: Options, progress: Progress) -> Environment:
    """With the dependencies of the revision's day, and those of the package's built-in suites."""
    check(options)
    workshop = Workshop(Cache(options.cache_dir))
    kits.supply(workshop)
    subject = open_package(workshop, package, options.repo, revision)
    smith = Locksmith(workshop, subject, wishes(options, workloads.builtin(subject.name)))
    with revisions_of(workshop, subject, [revision]) as (wanted,):
        progress.stage(f"building {subject.name} {wanted}")
        try:
            return workshop.environment(smith.point(smith.propose([wanted], subject.day(wanted)), wanted))
        except BuildError as error:
            hint = error.hint or "Choose another revision, pin a dependency with --with, or try another --python."
            raise BuildError(f"No environment can be made for {revision}.\n{error}", hint) from None
