"""Defaults from `[tool.bisect-perf]` in the nearest `pyproject.toml`."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

import click

from bisect_perf.errors import InputError


def project_defaults(program: click.Group) -> dict[str, dict[str, Any]]:
    """Each key is an option's name. It applies to every command that has that option."""
    files = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    file = next(filter(Path.is_file, files), None)
    if file is None:
        return {}
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool", {}).get("bisect-perf", {})
    except ValueError as error:
        raise InputError(f"Cannot read {file}: {error}", "Correct that file.") from None
    defaults: dict[str, dict[str, Any]] = {name: {} for name in program.commands}
    known = set()
    for name, command in program.commands.items():
        for option in (parameter for parameter in command.params if isinstance(parameter, click.Option)):
            known.add(key := option.opts[-1].removeprefix("--"))
            if (value := table.get(key)) is not None:
                values = value if isinstance(value, list) and option.multiple else [value]
                # As text, a value of the wrong type gets the message that it would on the command line.
                values = [
                    file.parent / str(v) if isinstance(option.type, click.Path) and v != "-" else str(v) for v in values
                ]
                defaults[name][str(option.name)] = values if option.multiple else values[0]
    for key in table.keys() - known:
        near = difflib.get_close_matches(key, known, 1)
        raise InputError(
            f"{file} has an unknown setting, {key}.", f"Did you mean {near[0]}?" if near else "See --help."
        )
    return defaults
