"""A build backend for generated projects, with no requirements of its own."""

import json
import re
import zipfile
from pathlib import Path


def write_wheel(folder, name, version, sources, requires=()):
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    files = {
        **sources,
        f"{info}/METADATA": "\n".join([*lines, *(f"Requires-Dist: {line}" for line in requires)]) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    if "entry_points.txt" in files:
        files[f"{info}/entry_points.txt"] = files.pop("entry_points.txt")
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    wheel = f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(Path(folder, wheel), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return wheel


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    if Path("BROKEN").exists():
        raise SystemExit("this commit does not build")
    text = Path("pyproject.toml").read_text()
    name, version, requires = (
        json.loads(re.search(f"^{key} = (.*)", text, re.MULTILINE)[1]) for key in ("name", "version", "dependencies")
    )
    sources = {str(path): path.read_text() for path in Path(name).rglob("*.py")}
    return write_wheel(wheel_directory, name, version, sources, requires)
