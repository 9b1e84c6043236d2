"""A command's help: its options in groups, those that most people need first, and then some examples."""

from collections.abc import Callable
from typing import Any

import click

_GROUPS = {
    "Most often needed": ("script", "requirements", "repo", "budget", "out"),
    "What to measure": ("pytest", "stmt", "setup", "suite", "bench", "tier", "metric"),
    "What to look for": ("min_change", "fixes", "releases_only", "pre", "build_compiled", "upgrade_package"),
    "What to add to the answer": ("explain", "reduce", "advice", "json_file"),
    "Where it runs": ("python", "locked", "device", "cluster", "share", "timeout", "max_memory"),
    "Repeating a search": ("fresh", "seed", "cache_dir"),
}
_FEW = 8  # So few options are read best as one list.


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.params if isinstance(each, click.Option)]
        rows = {each.name: row for each in options if (row := each.get_help_record(ctx))}
        groups = _GROUPS if len(rows) > _FEW else {}
        own = [name for name in rows if not any(name in names for names in groups.values())]
        for title, names in {"Options": own, **groups}.items():
            if listed := [rows[name] for name in names if name in rows]:
                with formatter.section(title):
                    formatter.write_dl(listed)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            formatter.write("".join(f"  bisect-perf {line}\n" for line in str(self.epilog).split("\n")))


def command(*examples: str) -> Callable[[Callable[..., Any]], click.Command]:
    return click.command(cls=Command, epilog="\n".join(examples))
