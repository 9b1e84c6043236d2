"""The command line. Arguments and `[tool.bisect-perf]` enter; printed text, report files and an exit status leave.

It is the top layer, beside `asv_plugin`, and may import any other. A command imports what does its work only
when it runs, so that `--help` and shell completion stay quick.
"""

import os
import signal
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

import click
from click.shell_completion import CompletionItem

from bisect_perf.cli import options, streams
from bisect_perf.cli.commands import COMMANDS
from bisect_perf.cli.settings import project_defaults, repeated_flags
from bisect_perf.errors import BisectPerfError
from bisect_perf.system import interrupts
from bisect_perf.system.text import printable

_HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
_SHOW_CURSOR = b"\x1b[?25h"  # The live line hides it.


class _FindByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "-h", "--help", "--version"):
            args = ["find", *args]
        ctx.obj = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError as error:  # click would exit with 1, which means a confirmed regression.
            raise BisectPerfError(f"A pipe closed early ({error}).", "The same command goes on from here.") from None

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return [*super().shell_complete(ctx, incomplete), *map(CompletionItem, options.packages(incomplete))]


@click.group(cls=_FindByDefault, commands=COMMANDS, context_settings=_HELP)
@click.version_option(package_name="bisect-perf")
@click.pass_context
def program(ctx: click.Context) -> None:
    """Find the releases, commits and dependencies that made a Python package slower.

    \b
      bisect-perf e3nn-jax 0.17.3 0.19.2
      bisect-perf PACKAGE GOOD BAD --script slow.py

    `bisect-perf find --help` lists the options of this, the main command.
    """
    ctx.default_map = project_defaults(program, ctx.obj)
    for flag in repeated_flags(program.commands[str(ctx.invoked_subcommand)], ctx.obj):
        hint = " To select several, write --bench 'A|B'." if flag == "--bench" else ""
        click.echo(f"warning: {flag} is given more than once, and only the last counts.{hint}", sys.stderr)


def _fail(status: int, message: str, hint: str = "") -> int:
    # With `err=True`, click would write UTF-8 in an ASCII locale.
    click.echo(printable(f"error: {message}" + (f"\n{hint}" if hint else "")), sys.stderr)
    return status


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A failure is printed, never raised."""
    try:
        return int(program.main(arguments, prog_name="bisect-perf", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return 2
    except BisectPerfError as error:
        return _fail(error.exit_status, str(error), error.hint)
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted. The same command goes on from here.", err=True)
        return 130
    except OSError as error:
        hint = "Check that path's disk and permissions; `bisect-perf cache --prune 0` frees space. No sample is lost."
        return _fail(3, str(error), hint)
    except Exception:
        return _fail(
            70,
            f"This is a fault in bisect-perf.\n{traceback.format_exc()}",
            "Please report it, with the command.",
        )


def _leave_at_once() -> NoReturn:
    """A second interrupt unwinds nothing. Whatever we started ends with us, as after `kill -9`."""
    if os.isatty(2):
        os.write(2, _SHOW_CURSOR + b"\n")
    os._exit(130)


def main() -> NoReturn:
    streams.make_tolerant()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    interrupts.listen(again=_leave_at_once)
    sys.exit(run())
