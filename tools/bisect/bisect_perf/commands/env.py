"""One revision's environment, for a user to look around in."""

from bisect_perf.commands.operands import open_package, revisions_of
from bisect_perf.errors import BuildError
from bisect_perf.model.environment import Environment
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import constraints_of, open_toolchain
from bisect_perf.profiles import profile
from bisect_perf.report.progress import Progress


def environment_of(package: str, revision: str, options: Options, progress: Progress) -> Environment:
    """Build it with the dependencies of the revision's day, and with those of the package's built-in suites."""
    tools = open_toolchain(options)
    subject = open_package(tools, package, options.repo, revision)
    proposer = tools.proposer(subject, constraints_of(options, subject.name, profile(subject.name).requires))
    with revisions_of(tools, subject, [revision]) as (wanted,):
        progress.stage(f"building {subject.name} {wanted}")
        try:
            return tools.builder.environment(proposer.point(proposer.propose([wanted], subject.day(wanted)), wanted))
        except BuildError as error:
            hint = error.hint or "Choose another revision, pin a dependency with --with, or try another --python."
            raise BuildError(f"No environment can be made for {revision}.\n{error}", hint) from None
