"""Building the environment of a point.

The pins are installed once, with bytecode, and so is each revision. An environment is a thin virtual
environment whose path names the revision, then the pins, then our probe.
"""

import filecmp
import glob
import importlib.util
import os
import re
import shlex
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import starmap
from pathlib import Path

from bisect_perf.environments.pythons import Pythons, series
from bisect_perf.environments.uv import Uv
from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BuildError
from bisect_perf.history.index import Index
from bisect_perf.history.package import Packages
from bisect_perf.history.wheel import Wheel
from bisect_perf.model import Point, digest, of_pin, pin_lines
from bisect_perf.model.environment import INSTALLERS, NOT_INHERITED, Environment
from bisect_perf.probe.flags import ADDED_FLAGS
from bisect_perf.profiles import SHIPPED
from bisect_perf.system import processes
from bisect_perf.system.cache import Cache, link_entry
from bisect_perf.system.locks import host
from bisect_perf.system.parallel import map_in_threads

PROBE = "bisect_perf_probe"
"""The name under which a measured environment imports our `probe` folder."""
INSTALL_REFUSED = "bisect-perf: this environment is fixed, so nothing was installed"
INSPECTION = "BISECT_PERF_INSPECTION"
"""Where this variable is set, each Python process starts `probe/checks.py`."""
_COMPILING_SECONDS = 3600  # The largest packages take minutes on a slow machine.


@lru_cache
def _tool_sources() -> tuple[dict[Path, Path], str]:
    """The files that every measured process can import, by their places on its path, and a digest of their code."""
    runner, package = importlib.util.find_spec("asv_runner"), Path(__file__).parent.parent
    assert runner and runner.origin
    folders = {PROBE: package / "probe", "asv_runner": Path(runner.origin).parent}
    sources = {name / path.relative_to(each): path for name, each in folders.items() for path in each.rglob("*.py")}
    harness = (*SHIPPED.glob("benchmarks/_[!_]*.py"), package / "harness/__init__.py")
    sources |= {Path("bisect_perf/harness", path.name): path for path in harness}
    return sources, digest([sources[place].read_text("utf-8") for place in sorted(sources)])


def create_virtual_environment(interpreter: Path, folder: Path, app_data: Path) -> None:
    """Make one that holds no packages, whatever the user's own settings for virtualenv say."""
    import virtualenv  # It is slow to import, and an environment that is built already does without it.

    arguments = [str(folder), f"--python={interpreter}", f"--app-data={app_data}", "--no-seed"]
    inherited = {name: value for name, value in os.environ.items() if not NOT_INHERITED.match(name)}
    try:
        virtualenv.cli_run(arguments, setup_logging=False, env={**inherited, "VIRTUALENV_CONFIG_FILE": os.devnull})
    except RuntimeError as error:
        raise BuildError(f"virtualenv cannot use {interpreter}: {error}", "Choose another with --python.") from None


def _share_bytecode(installed: Path, target: Path) -> None:
    """Link to the sources that are the same, and to their bytecode. Python checks that by the source's time."""
    for source in target.rglob("*.py"):
        twin = installed / source.relative_to(target)
        compiled = list(twin.parent.glob(f"__pycache__/{glob.escape(twin.stem)}.*.pyc"))
        with suppress(OSError):  # The file system may have no links.
            if compiled and filecmp.cmp(twin, source, shallow=False):
                (cache := source.parent / "__pycache__").mkdir(exist_ok=True)
                os.link(compiled[0], cache / compiled[0].name)
                os.link(twin, linked := cache / source.name)
                linked.replace(source)


def _compile(interpreter: Path, folder: Path) -> None:
    """Write bytecode, or each process would compile what it imports. A file that does not compile is left as it is.

    A package's own tests are never imported from there, and in NumPy, SciPy and SymPy they are half of the code.
    """
    tests = rf"^{re.escape(str(folder))}/.*/tests/(.*/)?test_[^/]*$"
    with host(alone=False):
        command: list[str | Path] = [interpreter, "-I", "-S", "-m", "compileall", "-qq", "-x", tests, folder]
        processes.run(command, timeout=_COMPILING_SECONDS, env=os.environ)


def _add_command(installed: Path, folder: Path) -> None:
    """An installed script names the base interpreter, which sees no layer, so it is started with the environment's."""
    with installed.open("rb") as file:
        is_python = re.match(rb"#!(.*python|/bin/sh\n'''exec')", file.read(4096))
    words = shlex.join(map(str, [folder / "bin/python", installed] if is_python else [installed]))
    (folder / "bin" / installed.name).write_bytes(os.fsencode(f'#!/bin/sh\nexec {words} "$@"\n'))
    (folder / "bin" / installed.name).chmod(0o755)


class EnvironmentBuilder:
    def __init__(
        self,
        cache: Cache,
        index: Index,
        uv: Uv,
        pythons: Pythons,
        wheels: Wheels,
        packages: Packages,
        add_device_pins: Callable[[Point], Point],
    ) -> None:
        self._cache, self._index, self._uv, self._pythons, self._wheels = cache, index, uv, pythons, wheels
        self._packages, self._add_device_pins = packages, add_device_pins
        self._latest: dict[tuple[str, str], Path] = {}  # By Python and package, the revision that was installed last.

    def _install(self, python: str, requirement: str | Path, target: Path, like: Path | None = None) -> None:
        """`like` is an installation with many of the same files."""
        interpreter = self._pythons.executable(python)
        options = ("--no-deps", "--python", interpreter, "--target", target)
        if isinstance(requirement, Path):
            self._uv("pip", "install", *options, requirement)
        else:
            with self._uv.requiring([requirement]) as wanted:
                self._uv("pip", "install", *options, "-r", wanted)
        if like:
            _share_bytecode(like, target)
        _compile(interpreter, target)

    def dependencies(self, point: Point) -> Path:
        """Locks share their distributions by hard links, so a lock costs only the pins that are new."""

        def distribution(pin: str) -> Path:
            key = digest(point.python, pin, self._index.identity_for([pin.partition("==")[0]]))
            revision = of_pin(*pin.split("=="))
            source = self._wheels.of(revision, point.python).path if revision.commit else pin
            return self._cache.entry("distributions", key, lambda to: self._install(point.python, source, to))

        def fill(folder: Path) -> None:
            for source in map_in_threads(distribution, pin_lines(point.pins)):
                link_entry(source, folder)

        key = digest(point.python, point.pins, self._index.identity_for(dict(point.pins)))
        return self._cache.entry("dependencies", key, fill)

    def _tools(self, interpreter: Path) -> Path:
        """The probe, asv_runner and the harness, which lie outside every lock, and a pip that installs nothing."""
        sources, version = _tool_sources()

        def fill(folder: Path) -> None:
            for place, source in sources.items():
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, folder / place)
            started = (
                f"import os; {variable!r} in os.environ and __import__('{PROBE}.{name}').{name}.start()\n"
                for variable, name in ((ADDED_FLAGS, "flags"), (INSPECTION, "checks"))
            )
            (folder / "probe.pth").write_text("".join(started))
            (folder / "pip").mkdir()
            (folder / "pip" / "__init__.py").write_text(f"def main(*args):\n    print({INSTALL_REFUSED!r})\n")
            (folder / "pip" / "__main__.py").write_text("import pip\n\npip.main()\n")
            _compile(interpreter, folder)

        return self._cache.entry("tools", digest(version, str(interpreter)), fill)

    def _revision(self, python: str, wheel: Wheel) -> Path:
        """Revisions that install the same files share them, and a patched one links to those that it leaves alone."""

        package = (python, wheel.path.name.partition("-")[0])

        def fill(folder: Path) -> None:
            if not wheel.edits:
                return self._install(python, wheel.path, folder, self._latest.get(package))
            link_entry(self._revision(python, Wheel(wheel.path)), folder)
            for name, content in wheel.edits.items():
                path = folder / name
                for stale in (path, *path.parent.glob(f"__pycache__/{path.stem}.*")):
                    stale.unlink(missing_ok=True)
                if content is not None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
            _compile(self._pythons.executable(python), folder)

        self._latest[package] = folder = self._cache.entry(
            "revisions", digest(python, wheel.path.name, wheel.files), fill
        )
        return folder

    def environment(self, point: Point) -> Environment:
        revision, files = None, {}
        modules: tuple[str, ...] = ()
        if point.revision:
            wheel = self._wheels.of(point.revision, point.python)
            revision, modules, files = self._revision(point.python, wheel), tuple(wheel.modules), wheel.files
        dependencies = self.dependencies(self._add_device_pins(point))
        interpreter = self._pythons.executable(point.python)
        layers = [str(layer) for layer in (revision, dependencies, self._tools(interpreter)) if layer]

        def fill(folder: Path) -> None:
            with host(alone=False):
                create_virtual_environment(interpreter, folder, self._cache.folder("virtualenv"))
            lines = [f"import site; site.addsitedir({layer!a})\n" for layer in layers]
            (folder / f"lib/python{series(point.python)}/site-packages/layers.pth").write_text("".join(lines))
            scripts = {path.name: path for layer in reversed(layers) for path in Path(layer).glob("bin/*")}
            for name, path in scripts.items():
                if path.is_file() and not (folder / "bin" / name).exists():
                    _add_command(path, folder)
            for name in INSTALLERS:
                (folder / "bin" / name).write_text(f"#!/bin/sh\necho '{INSTALL_REFUSED}'\n")
                (folder / "bin" / name).chmod(0o755)

        folder = self._cache.entry("environments", digest(layers, str(interpreter)), fill)
        commits = [each for each in starmap(of_pin, point.pins) if each.commit]
        held = tuple(module for each in commits for module in self._wheels.of(each, point.python).modules)
        own = [point.revision] if point.revision else []
        tracked = {
            path: content
            for each in (*commits, *own)
            for path, content in self._packages.get(each.package).tracked_files(each).items()
        }
        is_application = any(self._packages.get(each.package).is_application for each in own)
        code = digest(point.at(None), files, [repr(content) for content in tracked.values()])
        return Environment(point, folder, dependencies, revision, modules, code, held, is_application, tracked)
