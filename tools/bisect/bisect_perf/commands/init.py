"""Setting up tracking in a maintainer's repository: an asv config, benchmarks if it has none, and two workflows."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from bisect_perf import tracking
from bisect_perf.commands.operands import open_package
from bisect_perf.errors import InputError
from bisect_perf.history.package import BUILD_FILES
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_toolchain
from bisect_perf.system.text import some
from bisect_perf.tracking.configs import config_of, configs, write_config
from bisect_perf.tracking.lock_table import LockTable, history_name
from bisect_perf.workloads.files import RECORDED

_STARTER = Path(tracking.__file__).with_name("starter")
_ASV_BENCHMARK = re.compile(r"def (time|timeraw|mem|peakmem|track)_")
_PYTEST_BENCHMARK = re.compile(
    r"def test\w*\([^)]*\b(codspeed_)?benchmark\s*[,:)]|^\s*@pytest\.mark\.benchmark\b", re.M
)
_ASIDE = Path("bisect-perf")
"""The root, where the repository's top will not do. With its hyphen, no build tool takes it for a package."""


def _filled(template: str, **values: str) -> str:
    text = (_STARTER / f"{template}.txt").read_text("utf-8")
    return re.sub("__([A-Z_]+)__", lambda match: values[match[1]], text)


def _module(package: str) -> str:
    """The name that the package is imported by, as far as its folders show it."""
    own = re.sub(r"\W", "_", package)
    found = [path.parent.name for pattern in ("src/*", "*") for path in sorted(Path().glob(f"{pattern}/__init__.py"))]
    found = [name for name in found if not re.match("test|bench|doc|example|script|tool", name)]
    is_module = any(Path(folder, f"{own}.py").exists() for folder in ("src", "."))
    return own if is_module else next((name for name in found if name.lower() == own), found[0] if found else own)


def _root(table: LockTable, build_files: str) -> Path:
    """The top of the repository, unless our folders would get in the way there."""
    for root in (Path(), _ASIDE):
        if config_of(root, table):
            return root
    is_taken = any(os.path.lexists(name) for name in ("asv.conf.json", "benchmarks", *RECORDED))
    # Left to find a flat layout's packages by itself, setuptools refuses to build once there is a second folder.
    uses_setuptools = "setuptools" in build_files or "build-backend" not in build_files
    guesses = uses_setuptools and not Path("src").is_dir() and not re.search("packages|py.modules", build_files)
    return _ASIDE if is_taken or guesses else Path()


def _own_benchmarks(files: Sequence[Path]) -> tuple[str, list[Path]]:
    """The option for the benchmarks among a project's files, and its values: an asv suite, or files of tests."""
    for path, config in (each for f in files if f.name == "asv.conf.json" for each in configs(f.parent).items()):
        folder = Path(os.path.normpath(path.parent / config.get("benchmark_dir", "benchmarks")))
        if any(_ASV_BENCHMARK.search(_text(file)) for file in files if file.is_relative_to(folder)):
            return "suite", [folder]
    return "pytest", [file for file in files if _PYTEST_BENCHMARK.search(_text(file))]


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.suffix == ".py" and path.is_file() else ""


def _ignore(root: Path) -> Iterator[str]:
    path = root / ".gitignore"
    text = path.read_bytes() if path.exists() else b""
    if lacking := [
        line for line in (b"/site/", b"/.asv/") if line.strip(b"/") not in (e.strip(b"/") for e in text.split())
    ]:
        root.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(b"\n" * (text[-1:] not in (b"", b"\n")) + b"".join(line + b"\n" for line in lacking))
        yield f"Added {' and '.join(map(bytes.decode, lacking))} to {path}"


def init(options: Options) -> Iterator[str]:
    """Write what is not there yet, and give a line for each file and then the next commands."""
    if not any(map(os.path.exists, BUILD_FILES)):
        raise InputError("This folder has no pyproject.toml or setup.py.", "Run `bisect-perf init` where that is.")
    package = open_package(open_toolchain(options), ".", None, "HEAD")
    repository = package.history()
    default = repository.branch("origin/HEAD")
    if not (branch := default if default and repository.resolve(default) else repository.branch("HEAD")):
        raise InputError("The checkout is on no branch.", "Switch to the branch that is to be tracked.")
    build_files = "\n".join(Path(name).read_text("utf-8", "replace") for name in BUILD_FILES if os.path.exists(name))
    table = LockTable(Path(), history_name(package.name, branch))
    root, module = _root(table, build_files), _module(package.name)

    uses_jax = re.search(r"""^\s*jax\b|["']jax(\[|[<>=~!;@ ]|["'])""", build_files, re.MULTILINE)
    example = _filled(
        "example.py",
        PACKAGE=package.name,
        MODULE=module,
        JAX_IMPORT="\nfrom bisect_perf.harness import Jitted, Workload, normal\n" if uses_jax else "",
        JAX_CLASS=_filled("jitted.py", MODULE=module) if uses_jax else "",
    )
    tracked = (Path(file) for file in repository.blobs(str(repository.resolve("HEAD"))))
    own = [file.relative_to(repository.subfolder) for file in tracked if file.is_relative_to(repository.subfolder)]
    option, paths = _own_benchmarks(own)
    files = (
        {} if paths else {root / "benchmarks/__init__.py": "", root / "benchmarks/example.py": example.rstrip() + "\n"}
    )
    option, paths = (option, paths) if paths else ("suite", [root / "benchmarks"])

    def words(start: str) -> list[str]:
        return [f"--{option}={Path(start, path)}" for path in paths]

    project, top_root = f"./{repository.subfolder}".rstrip("/"), str(Path(repository.subfolder, root))
    workflows = Path(os.path.relpath(repository.top), ".github/workflows")
    files[workflows / "bisect-perf.yml"] = _filled(
        "workflow.yml",
        BRANCH=json.dumps(branch),
        ROOT=json.dumps(top_root),
        PROJECT=shlex.quote(project),
        BENCHMARKS=json.dumps(shlex.join(words(repository.subfolder))),
    )
    given = "\n".join([*words(repository.subfolder), f"--root={top_root}"])
    files[workflows / "performance.yml"] = _filled("gate.yml", PACKAGE=json.dumps(project), OPTIONS=json.dumps(given))
    for path, text in files.items():
        is_new = not os.path.lexists(path)
        if is_new:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        yield f"{'Wrote' if is_new else 'Kept '} {path}"
    if option == "suite":
        kept = config_of(root, table)
        yield f"Kept  {kept}" if kept else f"Wrote {write_config(root, table, '.', paths[0])}"
    yield from _ignore(root)

    elsewhere, measured = "" if root == Path() else f" --root {root}", shlex.join(words("."))
    if root / "benchmarks/example.py" in files:
        yield f"\nPut your own code in {root / 'benchmarks/example.py'}, or try it as it is:\n"
    else:
        yield f"\nIt uses the benchmarks in {some([*map(str, paths)], 3)}:\n"
    yield f"  bisect-perf sweep . {shlex.quote(branch)} {measured} --bisect{elsewhere}\n  bisect-perf site{elsewhere}\n"
    yield f"To check uncommitted changes: bisect-perf compare . {shlex.quote(branch)} WORKTREE {measured}{elsewhere}"
    yield "The workflows need the repository variables that they name, and Pages set to GitHub Actions."
