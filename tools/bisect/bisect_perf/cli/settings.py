"""Defaults from `[tool.bisect-perf]`, in the nearest `pyproject.toml` that has that table."""

import difflib
import math
import re
import tomllib
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import click

from bisect_perf.errors import InputError
from bisect_perf.options import BenchmarkRule

_REPRODUCER_FLAGS = {"--suite", "--script", "--stmt", "--pytest"}
WORKLOAD_KEYS = {"suite", "script", "pytest", "stmt", "setup", "metric", "bench", "tier"}
"""These describe one workload, so a workload on the command line replaces them all."""
_REFUSED = (("explain", "cluster"), ("findings", "accept"))
"""No option could take back a cluster, which `explain` refuses. And the --accept of `findings` is not the gate's."""


def _nearest() -> tuple[Path, dict[str, Any]] | None:
    for file in (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents)):
        if file.is_file() and b"bisect-perf" in file.read_bytes():
            try:
                table = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool", {}).get("bisect-perf")
            except (ValueError, AttributeError) as error:
                raise InputError(f"Cannot read {file}: {error}", "Correct that file.") from None
            if isinstance(table, dict):
                return file, table
            if table is not None:
                raise InputError(f"In {file}, tool.bisect-perf is not a table.", "Start it with [tool.bisect-perf].")
    return None


def _key(option: click.Option) -> str:
    return option.opts[-1].removeprefix("--")


def _text(file: Path, option: click.Option, value: object) -> str:
    """A setting as it would be written on the command line. A relative path starts from the file's folder."""
    key, text = _key(option), str(value)
    if isinstance(value, list | dict) or isinstance(value, bool) != option.is_flag:
        wanted = "true or false" if option.is_flag else "one string or number"
        raise InputError(f"In {file}, {key} is not {wanted}.", "Correct that setting.")
    if key == "python" and not isinstance(value, str):  # As a number, 3.10 is 3.1.
        raise InputError(f"In {file}, python is a number.", 'Put it in quotes: python = "3.11".')
    is_path = isinstance(option.type, click.Path | click.File) or key == "pytest" or (key == "repo" and ":" not in text)
    if is_path and text != "-":
        return str(file.parent / Path(text).expanduser())
    try:
        option.type.convert(text, None, None)
    except click.BadParameter as error:
        raise InputError(f"In {file}, {key} is wrong: {error.message}", "Correct that setting.") from None
    return text


def _flags(arguments: Sequence[str]) -> list[str]:
    """The words before `--`, each without the value that `=` joins to it."""
    return [word.partition("=")[0] for word in takewhile(lambda word: word != "--", arguments)]


def repeated_flags(command: click.Command, arguments: Sequence[str]) -> list[str]:
    """The workload's options that take one value and were given several. asv and timeit would use them all."""
    single = (_key(p) for p in command.params if isinstance(p, click.Option) and not p.multiple)
    return [f"--{key}" for key in single if key in WORKLOAD_KEYS and _flags(arguments).count(f"--{key}") > 1]


def _rule(file: Path, pattern: str, table: object) -> BenchmarkRule:
    place = f'In {file}, [tool.bisect-perf.benchmarks."{pattern}"]'
    try:
        re.compile(pattern)
    except re.error as error:
        raise InputError(f"{place} is not named by a regular expression: {error}.", "Correct that name.") from None
    match table:
        case {"ignore": bool(ignore), **others} if not others:
            return BenchmarkRule(pattern, ignore=ignore)
        case {"min-change": int(size) | float(size), **others} if (
            not others and size is not True and 0 < size < math.inf
        ):
            return BenchmarkRule(pattern, float(size))
    raise InputError(f"{place} is not understood.", "Give it either `min-change = PERCENT` or `ignore = true`.")


def benchmark_rules() -> tuple[BenchmarkRule, ...]:
    file, table = _nearest() or (Path(), {})
    if not isinstance(tables := table.get("benchmarks", {}), dict):
        raise InputError(f"In {file}, benchmarks is no table.", 'Write [tool.bisect-perf.benchmarks."REGEX"].')
    return tuple(_rule(file, pattern, each) for pattern, each in tables.items())


def project_defaults(program: click.Group, arguments: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Each command's defaults. A key is an option's name, and applies to every command that has that option."""
    if (found := _nearest()) is None:
        return {}
    file, table = found
    options = [(name, p) for name, c in program.commands.items() for p in c.params if isinstance(p, click.Option)]
    known = {_key(option) for _, option in options}
    for key in sorted(table.keys() - known - {"benchmarks"}):
        near = difflib.get_close_matches(key, known, 1)
        hint = f"Did you mean {near[0]}?" if near else "The settings are the options that --help lists."
        raise InputError(f"{file} has an unknown setting, {key}.", hint)
    replaced = WORKLOAD_KEYS if _REPRODUCER_FLAGS.intersection(_flags(arguments)) else ()
    defaults: dict[str, dict[str, Any]] = {name: {} for name in program.commands}
    for name, option in options:
        if (key := _key(option)) in table and key not in replaced and (name, key) not in _REFUSED:
            values = table[key] if isinstance(table[key], list) and option.multiple else [table[key]]
            texts = [_text(file, option, value) for value in values]
            defaults[name][str(option.name)] = texts if option.multiple else texts[0]
    return defaults
