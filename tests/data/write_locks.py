"""Has uv and Poetry write the files in `locks`, for one generated project, and those in `origins`, which each take
one package from another kind of place. Poetry 1 writes `poetry-1.toml`.

PYTHONPATH=tests/support python tests/data/write_locks.py PATH_OF_POETRY PATH_OF_POETRY_1
"""

import re
import sys
import tempfile
from pathlib import Path

from locking import by_poetry, by_uv, project
from projects import FolderIndex, Project
from serving import serve

TOOL = "https://me:secret@example.org/tool"
REQUIREMENTS = [
    "colorama==0.4.6; sys_platform == 'win32'",
    "JAX[cpu]==0.4.30",
    "numpy==2.0.2; python_version < '3.10'",
    "numpy==2.1.2; python_version >= '3.10'",
    f"tool @ git+{TOOL}@main",
]


def locks(poetry, folder):
    tool = Project(folder / "tool", "tool")
    variables = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{tool.folder.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": TOOL,
        "POETRY_SYSTEM_GIT_CLIENT": "true",
        "UV_NO_GITHUB_FAST_PATH": "1",
    }
    with serve(FolderIndex(folder / "index")) as index:
        index.publish("jax", "0.4.30", "", ["numpy", "jaxlib==0.4.30; extra == 'cpu'"])
        for name, version in (("colorama", "0.4.6"), ("jaxlib", "0.4.30"), ("numpy", "2.0.2"), ("numpy", "2.1.2")):
            index.publish(name, version, "")
        app = project(REQUIREMENTS, more="[tool.uv]\npackage = true\n")

        def exported(name, *options):
            return by_uv(app, index.url, "export", "-o", name, *options, result=name, variables=variables)

        return {
            "uv.toml": by_uv(app, index.url, variables=variables),
            "pep751.toml": exported("pylock.toml"),
            "freeze.txt": exported("requirements.txt"),
            "poetry.toml": by_poetry(poetry, app, index.url, variables),
        }


def origins(poetry, folder):
    """A test puts its own index in place of URL, its wheel in place of WHEEL, and that file's in place of FOLDER."""
    with serve(FolderIndex(folder / "private")) as index:
        index.publish("lib", "1.0", "")
        wheel, url = next(index.folder.glob("lib/*.whl")), index.url.rstrip("/")
        on_disk, online = project([f"lib @ {wheel.as_uri()}"]), project([f"lib @ {url}/lib/{wheel.name}"])

        def pylock(pyproject, *options):
            return by_uv(
                pyproject, index.url, "export", "-o", "pylock.toml", "--no-header", *options, result="pylock.toml"
            )

        written = {
            "poetry-index.toml": by_poetry(poetry, project(["lib"]), url),
            "poetry-page.toml": by_poetry(poetry, project(["lib"]), f"{url}/flat.html"),
            "poetry-file.toml": by_poetry(poetry, on_disk, url),
            "poetry-url.toml": by_poetry(poetry, online, url),
            "pylock-index.toml": pylock(project(["lib"])),
            "pylock-archive.toml": pylock(on_disk),
            "pylock-wheel.toml": pylock(project(["lib"]), "--no-index", "--find-links", str(wheel.parent)),
            "pylock-url.toml": pylock(online),
        }
    places = {wheel.parent.as_uri(): "FOLDER", url: "URL"}
    for place, name in places.items():
        written = {file: text.replace(place, name) for file, text in written.items()}
    return {file: re.sub(r'"[^"\n]*/private/lib/[^"\n]*"', '"WHEEL"', text) for file, text in written.items()}


def by_poetry_1(poetry, folder):
    with serve(FolderIndex(folder / "index")) as index:
        index.publish("lib", "1.0", "", ["colorama; sys_platform == 'win32'"])
        index.publish("colorama", "0.4.6", "")
        app = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.9"\nlib = "*"\n'
        return by_poetry(poetry, app, f"{index.url}flat.html")  # It reads no JSON index.


with tempfile.TemporaryDirectory() as scratch:
    (Path(__file__).parent / "poetry-1.toml").write_text(by_poetry_1(sys.argv[2], Path(scratch)))
for kind in (locks, origins):
    with tempfile.TemporaryDirectory() as scratch:
        for file, text in kind(sys.argv[1], Path(scratch)).items():
            (Path(__file__).parent / kind.__name__ / file).write_text(text)
