"""Making a wheel of an application that is only ever run from its folder, so that it has revisions like a package."""

import re
import tomllib
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

_NOT_CODE = re.compile(r"tests?|docs?|benchmarks?|setup\.py|conftest\.py|noxfile\.py")


def _settings(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig"))
    return {}


def is_buildable(folder: Path) -> bool:
    """This is the rule by which uv and Poetry decide whether to install the project."""
    settings = _settings(folder)
    tools = settings.get("tool", {})
    declined = tools.get("uv", {}).get("package") is False or tools.get("poetry", {}).get("package-mode") is False
    return not declined and ("build-system" in settings or (folder / "setup.py").exists())


def pack(folder: Path, name: str, target: Path) -> None:
    """Write a wheel, in `target`, of the modules at the top of the folder and of its `src`."""
    project, stem = _settings(folder).get("project", {}), f"{name.replace('-', '_')}-0"
    tops = [path for path in (*folder.glob("*"), *folder.glob("src/*")) if path != folder / "src"]
    modules = [top for top in tops if top.name.removesuffix(".py").isidentifier() and not _NOT_CODE.fullmatch(top.name)]
    texts = {
        "METADATA": [
            *("Metadata-Version: 2.1", f"Name: {name}", "Version: 0"),
            *(f"Requires-Dist: {line}" for line in project.get("dependencies", ())),
        ],
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": ["[console_scripts]", *map(" = ".join, project.get("scripts", {}).items())],
        "RECORD": [],
    }
    target.mkdir(parents=True)
    with zipfile.ZipFile(target / f"{stem}-py3-none-any.whl", "w", strict_timestamps=False) as wheel:
        for top in sorted(top for top in modules if top.suffix == ".py" or any(top.rglob("*.py"))):
            for file in filter(Path.is_file, [top, *sorted(top.rglob("*"))]):
                wheel.write(file, file.relative_to(top.parent))
        for file_name, lines in texts.items():
            wheel.writestr(f"{stem}.dist-info/{file_name}", "".join(f"{line}\n" for line in lines))
