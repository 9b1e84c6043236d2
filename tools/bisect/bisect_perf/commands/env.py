"""One revision's environment, for a user to look around in."""

from bisect_perf import workloads
from bisect_perf.commands.setup import check, wishes
from bisect_perf.environments import device_pins
from bisect_perf.environments.builder import Environment, EnvironmentBuilder
from bisect_perf.environments.locks import LockProposer
from bisect_perf.errors import BuildError
from bisect_perf.history.worktree import revisions_of
from bisect_perf.options import Options
from bisect_perf.pipeline.operands import open_package
from bisect_perf.report.progress import Progress
from bisect_perf.system.cache import Cache


def environment_of(package: str, revision: str, options: Options, progress: Progress) -> Environment:
    """With the dependencies of the revision's day, and those of the package's built-in suites."""
    check(options)
    workshop = EnvironmentBuilder(Cache(options.cache_dir))
    device_pins.supply(workshop)
    subject = open_package(workshop, package, options.repo, revision)
    smith = LockProposer(workshop, subject, wishes(options, workloads.builtin(subject.name)))
    with revisions_of(workshop, subject, [revision]) as (wanted,):
        progress.stage(f"building {subject.name} {wanted}")
        try:
            return workshop.environment(smith.point(smith.propose([wanted], subject.day(wanted)), wanted))
        except BuildError as error:
            hint = error.hint or "Choose another revision, pin a dependency with --with, or try another --python."
            raise BuildError(f"No environment can be made for {revision}.\n{error}", hint) from None
