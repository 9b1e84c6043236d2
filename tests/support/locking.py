"""Lock files, as the real tools write them for a generated project."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from uv import find_uv_bin


def _written(command, result, files, variables):
    """The text of the file `result`, after `command` has run in a new folder that holds `files`."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        environment = {"PATH": os.defpath, "HOME": folder, **dict(variables)}
        subprocess.run(command, cwd=folder, env=environment, check=True)
        return Path(folder, result).read_text()


def project(requirements, name="app", python=">=3.9", more=""):
    table = f'name = "{name}"\nversion = "0.1"\nrequires-python = "{python}"\ndependencies = {json.dumps(requirements)}'
    return f"[project]\n{table}\n{more}"


def by_uv(pyproject, index_url, *command, result="uv.lock", variables=()):
    """`command` is what follows `uv`. By default it writes uv.lock."""
    settings = {"UV_DEFAULT_INDEX": index_url, "UV_PYTHON": sys.executable, "UV_NO_CACHE": "1", **dict(variables)}
    return _written([find_uv_bin(), "--quiet", *(command or ["lock"])], result, {"pyproject.toml": pyproject}, settings)


def by_poetry(poetry, pyproject, index_url, variables=()):
    source = f'\n[[tool.poetry.source]]\nname = "generated"\nurl = "{index_url}"\npriority = "primary"\n'
    settings = {"POETRY_VIRTUALENVS_CREATE": "false", "POETRY_KEYRING_ENABLED": "false", **dict(variables)}
    settings["PATH"] = os.pathsep.join([str(Path(poetry).parent), os.defpath])
    return _written([poetry, "lock", "--quiet"], "poetry.lock", {"pyproject.toml": pyproject + source}, settings)
