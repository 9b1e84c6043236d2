"""The command that repeats a search."""

import shlex
from collections.abc import Sequence
from dataclasses import fields

from bisect_perf.options import COMMANDS, Options
from bisect_perf.system.text import redact

_NOT_REPEATED = ("arguments", "budget", "cache_dir", "cluster", "fresh")


def command_line(operands: Sequence[str], options: Options, command: str = "find") -> str:
    words = []
    for field in fields(options):
        value, flag = getattr(options, field.name), field.name.replace("_", "-")
        if value == field.default or field.name in _NOT_REPEATED:
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif field.name == "requirements":
            words += [word for requirement in value for word in ("--with", requirement)]
        else:
            words += [f"--{flag}", f"{value:g}" if isinstance(value, float) else str(value)]
    if any(operand.startswith("-") for operand in operands):
        words = [*words, "--", *operands, *options.arguments]
    else:
        words = [*operands, *words, *(["--", *options.arguments] if options.arguments else [])]
    spelt_out = [command] if command != "find" or words[0] in COMMANDS else []
    return shlex.join(map(redact, ["bisect-perf", *spelt_out, *words]))
