"""Our cached environments as asv's: `"environment_type": "bisect-perf"`."""

import os
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from asv import environment, util
from asv.console import log
from asv.repo import get_repo
from packaging.utils import canonicalize_name

from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.errors import BisectPerfError
from bisect_perf.history.package import Package
from bisect_perf.model import Point
from bisect_perf.model.environment import Environment
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_measuring
from bisect_perf.report.progress import Progress
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host
from bisect_perf.system.text import printable, some
from bisect_perf.tracking.asv_repo import Releases
from bisect_perf.tracking.lock_table import LockTable, lock_moves
from bisect_perf.tracking.placement import commit_point, place
from bisect_perf.tracking.results import ENVIRONMENT, PYTHON
from bisect_perf.workloads import catalogue

# This belongs to the process and not to an environment, because asv pickles those.
_built: dict[str, Environment] = {}
_until_exit = ExitStack()


@cache
def _toolchain() -> Toolchain:
    tools = Toolchain(Cache())
    _until_exit.enter_context(tools.cache.in_use())  # asv does not tell us when its command ends.
    return tools


class _Logged(Progress):
    def stage(self, text: str) -> None:
        log.info(printable(text))


def _build(conf: Any, repo: Any, commit_hash: str) -> Environment:
    tools, name = _toolchain(), canonicalize_name(conf.project)
    if not isinstance(repo, Releases):
        tools.packages.add(Package(name, tools.cache, None, repo._path))
    # A new lock is validated by the profile's core tier, or else by the config's own benchmarks.
    suite = Path(conf.benchmark_dir)
    options = Options() if catalogue.holds_builtin(suite, name) else Options(suite=suite)
    with open_measuring(options, tools, name, progress := _Logged()) as measuring:
        validator = measuring.validator(tools, name, progress)
        if isinstance(repo, Releases):
            table = LockTable(Path.cwd(), name)
            return tools.builder.environment(place(repo.version(commit_hash), table, validator, tools.wheels))
        history = Path(conf.results_dir).name
        table = LockTable(Path.cwd(), history if history.startswith(f"{name}@") else name)
        return tools.builder.environment(commit_point(commit_hash, table, validator))


def _warn_of_moves(before: Point, after: Point) -> None:
    if moves := lock_moves(before, after):
        log.warning(
            f"{before} and {after} run on different locks ({some([str(move) for move in moves], 6)}), "
            "so a difference between them may come from a dependency. `bisect-perf` can tell which."
        )


class Locked(environment.Environment):  # type: ignore[misc]
    """Installing a revision picks its environment. Pins are kept out of the results' parameters."""

    tool_name = name = ENVIRONMENT
    matches_python_fallback = False

    def __init__(self, conf: Any, python: str, requirements: dict[str, str], tagged_env_vars: dict[Any, str]) -> None:
        if requirements or tagged_env_vars:
            raise util.UserError(f'The {ENVIRONMENT} environment takes its pins from envs/. Remove "matrix".')
        self._requirements: dict[str, str] = {}
        self._conf = conf
        super().__init__(conf, PYTHON, {}, {})

    def create(self) -> None:
        if not self._is_setup:  # type: ignore[has-type]
            os.makedirs(self._path, exist_ok=True)
            self._set_installed_commit_hash(None)
            self._is_setup = True

    def install_project(self, conf: Any, repo: Any, commit_hash: str) -> None:
        if commit_hash not in _built:
            try:
                built = _build(conf, repo, commit_hash)
            except BisectPerfError as error:
                log.error(printable(f"{error}\n{error.hint}".strip()))
                raise util.ProcessError(["bisect-perf"], 1, "", printable(str(error))) from None
            for previous in list(_built.values())[-1:]:
                _warn_of_moves(previous.point, built.point)
            _built[commit_hash] = built
        self._set_installed_commit_hash(commit_hash)

    def run(self, args: list[str], **kwargs: Any) -> Any:
        commit_hash = self.installed_commit_hash
        if commit_hash not in _built:  # With -j, another process installed it.
            self.install_project(self._conf, get_repo(self._conf), commit_hash)
        built = _built[commit_hash]
        self._set_commit_hash(commit_hash)
        kwargs["env"] = {**built.variables(kwargs.get("env") or os.environ), **self._global_env_vars}
        with host(alone=True):
            return util.check_output([str(built.python), *args], **kwargs)
