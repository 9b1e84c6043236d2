"""Setting up tracking in a maintainer's repository: an asv config, an example benchmark and a scheduled workflow."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from bisect_perf import tracking
from bisect_perf.commands.operands import open_package
from bisect_perf.errors import InputError
from bisect_perf.history.package import BUILD_FILES
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_toolchain
from bisect_perf.tracking.configs import config_of, write_config
from bisect_perf.tracking.lock_table import LockTable, history_name
from bisect_perf.workloads.files import RECORDED

_STARTER = Path(tracking.__file__).with_name("starter")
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
    workflow = _filled(
        "workflow.yml",
        BRANCH=json.dumps(branch),
        ROOT=json.dumps(str(Path(repository.subfolder, root))),
        PROJECT=shlex.quote(f"./{repository.subfolder}".rstrip("/")),
    )
    files = {
        root / "benchmarks/__init__.py": "",
        root / "benchmarks/example.py": example.rstrip() + "\n",
        Path(os.path.relpath(repository.top), ".github/workflows/bisect-perf.yml"): workflow,
    }
    for path, text in files.items():
        is_new = not os.path.lexists(path)
        if is_new:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        yield f"{'Wrote' if is_new else 'Kept '} {path}"
    kept = config_of(root, table)
    yield f"Kept  {kept}" if kept else f"Wrote {write_config(root, table, '.', root / 'benchmarks')}"

    elsewhere = "" if root == Path() else f" --root {root}"
    yield f"\nPut your own code in {root / 'benchmarks/example.py'}, or try it as it is:\n"
    yield f"  bisect-perf sweep . {shlex.quote(branch)} --bisect{elsewhere}\n  bisect-perf site{elsewhere}\n"
    yield "The workflow needs Pages set to GitHub Actions, and the repository variable BISECT_PERF_SOURCE."
