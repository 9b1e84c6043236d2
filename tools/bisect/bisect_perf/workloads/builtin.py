"""The suites in `benchmarks/`. They are an asv suite too, but one that needs no listing and has tiers."""

from collections.abc import Sequence
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.model import Point
from bisect_perf.model.environment import Environment
from bisect_perf.profiles import profile
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import catalogue
from bisect_perf.workloads.asv_suite import AsvSuite
from bisect_perf.workloads.protocol import Staged, WorkloadSpec, matching


class Builtin(AsvSuite):
    is_users = False

    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        described, tier = catalogue.describe(cache), spec.tier or ("quick" if spec.bench else "core")
        if not spec.package or not (names := catalogue.in_tier(described, spec.package, tier)):
            subject = f"{spec.package} has no built-in benchmarks" if spec.package else "Nothing says what to measure"
            raise InputError(
                f"{subject}.", "Give a reproducer with --script, --stmt, --pytest or --suite, or a command after `--`."
            )
        self._details = {details["name"]: details for details in catalogue.of_package(described, spec.package)}
        self._package, self._listed = spec.package, {}
        self.identity, self.requirements = catalogue.suites_digest(), tuple(profile(spec.package).requires)
        self.benchmarks = matching(names, spec.bench)

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        return True

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        request = {"action": "builtin", "entry": str(catalogue.FOLDER), "names": names, "lasting": str(lasting)}
        return Staged(request, scratch, catalogue.FOLDER.parent)

    def _folder(self) -> Path:
        return catalogue.FOLDER

    def preload(self, points: Sequence[Point], names: Sequence[str]) -> Sequence[str]:
        """An isolated measure, such as an import or a peak of memory, covers what a parent would have done for it."""
        own = all(point.revision and point.revision.package == self._package for point in points)
        isolated = any(self._details[name.partition("(")[0]].get("isolated") for name in names)
        return profile(self._package).preload if own and not isolated else ()
