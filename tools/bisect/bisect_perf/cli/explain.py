"""The command for when no version is to blame."""

from pathlib import Path
from typing import Any

import click

from bisect_perf.cli import options
from bisect_perf.errors import InputError
from bisect_perf.options import Options

_varied = options.stacked(
    click.option("--script", type=options.PATH, multiple=True, help="A script or notebook. Its arguments follow --."),
    click.option("--stmt", metavar="CODE", multiple=True, help="A statement to time, as in timeit."),
    click.option("--setup", metavar="CODE", multiple=True, help="What runs once before --stmt."),
    click.option("--bench", metavar="REGEX", multiple=True, help="One benchmark, by a part of its name."),
    click.option("--suite", type=options.FOLDER, help="The asv benchmarks folder that holds it."),
    click.option("--tier", type=click.Choice(["core", "quick", "full"]), help="Which built-in ones --bench searches."),
)


def _variants(given: dict[str, Any], varied: dict[str, tuple[Any, ...]]) -> list[Options]:
    """An option that is given once holds for both."""
    for name, values in varied.items():
        if len(values) > 2:
            raise InputError(f"--{name} is given {len(values)} times.", "explain takes one reproducer or two.")
    count = max(1, *map(len, varied.values()))
    variants = [Options(**given, **{n: v[side % len(v)] for n, v in varied.items() if v}) for side in range(count)]
    if count == 2 and variants[0] == variants[1]:
        raise InputError("The two reproducers are the same.", "Give it once, or give two that differ.")
    return variants


@click.command()
@options.package
@click.argument("revision")
@options.stacked(
    options.arguments, _varied, options.metric, options.environment, options.statistics, options.limits, options.output
)
def explain(package: str, revision: str, json_file: Path | None, out: Path | None, **given: Any) -> int:
    """Say where a reproducer's time goes at one revision, or why two reproducers differ.

    Give --script, --stmt or --bench twice to compare two ways of writing one thing.
    """
    from bisect_perf.cli.output import Output
    from bisect_perf.commands.explain import VARIED
    from bisect_perf.commands.explain import explain as run
    from bisect_perf.report.content import explain_content
    from bisect_perf.report.progress import live

    varied = {name: given.pop(name) for name in VARIED}
    variants = _variants(given, varied)
    output = Output(json_file, out, variants[0].cache_dir)
    with live() as progress:
        found = run(package, revision, variants, progress)
    output.deliver(found.command, found.to_json(), explain_content(found))
    return 3 if found.verdict == "unclear" else 0


COMMANDS = (explain,)
