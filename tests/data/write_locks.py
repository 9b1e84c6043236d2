"""Has uv and Poetry write the files in `locks`, for one generated project.

PYTHONPATH=tests/support python tests/data/write_locks.py PATH_OF_POETRY
"""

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


with tempfile.TemporaryDirectory() as scratch:
    for file, text in locks(sys.argv[1], Path(scratch)).items():
        (Path(__file__).parent / "locks" / file).write_text(text)
