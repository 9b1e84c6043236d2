"""Every command: its arguments, the call that does its work, and its exit status."""

import os
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import bisect_perf
from bisect_perf.cli import options
from bisect_perf.cli.help import command
from bisect_perf.cli.settings import WORKLOAD_KEYS, benchmark_rules
from bisect_perf.errors import InputError
from bisect_perf.options import Options
from bisect_perf.system import interrupts, stdin
from bisect_perf.system.text import printable

if TYPE_CHECKING:
    from bisect_perf.report.model import Report


def _outputs(parameters: dict[str, Any]) -> tuple[Path, ...]:
    """The report's files, and those that a shell sends the terminal's output to."""
    named = [parameters.get(name) for name in ("json_file", "out")]
    named += [Path(f"/proc/self/fd/{number}") for number in (1, 2)]
    return tuple(path.resolve() for path in named if path)


def _options(**given: Any) -> Options:
    context = click.get_current_context()
    configured = frozenset(context.default_map or ())
    if given.get("arguments") and not given.get("script"):
        if "--" not in context.obj:
            raise InputError(f"Unexpected argument {given['arguments'][0]}.", "A command goes after `--`.")
        # Like any reproducer on the command line, a command replaces the one in the settings.
        defaults = {name for name in WORKLOAD_KEYS if context.get_parameter_source(name) == ParameterSource.DEFAULT_MAP}
        given = {name: value for name, value in given.items() if name not in defaults}
    # `deps` may take an end from standard input, and a suite or a test reads none.
    is_taken = {context.params.get("good"), context.params.get("bad")} & {"-", "/dev/stdin"}
    if (given.get("script") or given.get("arguments") or given.get("stmt")) and not is_taken:
        if "stdin" not in context.meta:
            context.meta["stdin"] = stdin.given()
        given["stdin"] = context.meta["stdin"]
    return Options(**given, configured=configured, outputs=_outputs(context.params))


def _search(
    search: Callable[..., "Report"], *operands: str, json_file: Path | None, out: Path | None, **given: Any
) -> int:
    from bisect_perf.cli.output import run_and_report
    from bisect_perf.report.content import search_content

    chosen = _options(**given)
    report = run_and_report(partial(search, *operands, chosen), search_content, json_file, out, chosen.cache_dir)
    return 3 if report.verdict == "inconclusive" else 0


@command(
    "e3nn-jax 0.17.3 0.19.2", "jax 0.4.30 latest --script slow.py", ". v1.0 HEAD --budget 20m -- python -m your.module"
)
@options.package
@click.argument("good")
@click.argument("bad")
@options.searching
@click.option(
    "--locked",
    is_flag=True,
    help="Use the dependencies that a sweep recorded in envs/, to look into one of its findings.",
)
@interrupts.held()
def find(package: str, good: str, bad: str, **given: Any) -> int:
    """Find every change between GOOD and BAD that made PACKAGE slower.

    PACKAGE is a name on the index, a git repository (., ./x, https://…), or `python`. GOOD and BAD are versions or
    git refs, and BAD may be `latest`. The word `find` may be left out.
    """
    return _search(bisect_perf.find, package, good, bad, **given)


@command("deps HEAD~1 HEAD -- python train.py", "deps HEAD latest --upgrade-package jax --script slow.py")
@click.argument("good")
@click.argument("bad")
@options.searching
@click.option(
    "--upgrade-package", metavar="NAME", multiple=True, help="With `latest`, upgrade only this and what it needs."
)
@interrupts.held()
def deps(good: str, bad: str, **given: Any) -> int:
    """Find the dependency whose upgrade made your code slower.

    GOOD and BAD are each a lock file or `pip freeze` output, a git ref of this project, REF:PATH, a virtual
    environment, a pipe, or a date such as 2024-08-01. BAD may be `latest`: GOOD's packages, resolved today.
    """
    from bisect_perf.cli.output import check_no_constraints

    check_no_constraints(given["out"])
    return _search(bisect_perf.deps, good, bad, **given)


@command("compare . main WORKTREE --pytest tests/test_speed.py", "compare jax 0.4.30 0.4.35 --script slow.py")
@options.package
@click.argument("base")
@click.argument("head")
@options.comparing
@interrupts.held()
def compare(package: str, base: str, head: str, json_file: Path | None, out: Path | None, **given: Any) -> int:
    """Compare two revisions, and exit 1 only for a confirmed regression.

    BASE and HEAD are versions, git refs, or WORKTREE for the checkout with its uncommitted changes.
    """
    from bisect_perf.cli.output import run_and_report
    from bisect_perf.report.content import compare_content
    from bisect_perf.report.notes import Doubt

    chosen = _options(**given, benchmarks=benchmark_rules())
    work = partial(bisect_perf.compare, package, base, head, chosen)
    report = run_and_report(work, compare_content, json_file, out, chosen.cache_dir)
    if report.is_accepted and not chosen.fixes:  # It is a pass only if nothing else is in doubt.
        return 3 if any(isinstance(note, Doubt) for note in report.notes) else 0
    return {"found": 0 if chosen.fixes else 1, "no-change": 0, "inconclusive": 3}[report.verdict]


def _variants(given: dict[str, Any], varied: dict[str, tuple[Any, ...]]) -> list[Options]:
    """The options of each reproducer. An option that is given only once holds for both."""
    for name, values in varied.items():
        if len(values) > 2:
            raise InputError(f"--{name} is given {len(values)} times.", "explain takes one reproducer or two.")
    count = max(1, *map(len, varied.values()))
    variants = [_options(**given, **{n: v[side % len(v)] for n, v in varied.items() if v}) for side in range(count)]
    if count == 2 and variants[0] == variants[1]:
        raise InputError("The two reproducers are the same.", "Give it once, or give two that differ.")
    return variants


@command("explain jax 0.4.30 --script slow.py", "explain jax 0.4.30 --script with_scan.py --script with_loop.py")
@options.package
@click.argument("revision")
@options.explaining
def explain(package: str, revision: str, json_file: Path | None, out: Path | None, **given: Any) -> int:
    """Say where some code's time goes on one version, or why two pieces of code differ.

    Give --script, --stmt or --bench twice to compare two ways of writing one thing.
    """
    from bisect_perf.cli.output import run_and_report
    from bisect_perf.commands.explain import VARIED
    from bisect_perf.commands.explain import explain as run_explain
    from bisect_perf.report.content import explain_content

    varied = {name: given.pop(name) for name in VARIED}
    variants = _variants(given, varied)
    work = partial(run_explain, package, revision, variants)
    report = run_and_report(work, explain_content, json_file, out, variants[0].cache_dir)
    return 3 if report.verdict == "unclear" else 0


def _range_or_argument(text: str | None, given: dict[str, Any]) -> str | None:
    """With no RANGE, click takes the first word after `--` for one."""
    words = click.get_current_context().obj
    if text is not None and "--" in words and (given["script"] or not re.match(r"v?\d|\.\.(?!/)|NEW$|-", text)):
        after = tuple(words[words.index("--") + 1 :])
        if after == (text, *given["arguments"]):
            given["arguments"] = after
            return None
    return text


@command("sweep networkx 3.0..3.4 --script slow.py --bisect", "sweep . main --suite benchmarks")
@options.package
@click.argument("text", metavar="[RANGE]", required=False)
@click.option("--bisect", is_flag=True, help="Search for the cause of each confirmed change, and store the finding.")
@click.option(
    "--rounds", type=click.IntRange(min=0), default=8, show_default=True, help="How often to run each benchmark."
)
@click.option("--machine", metavar="NAME", help="The machine's name in the results.  [default: asv's]")
@click.option(
    "--csv",
    "csv_file",
    type=click.File("w", encoding="utf-8", lazy=True),
    help="Export all the package's results; - for standard output.",
)
@options.root
@options.sweeping
def sweep(
    package: str,
    text: str | None,
    bisect: bool,
    rounds: int,
    machine: str | None,
    csv_file: Any,
    json_file: Path | None,
    root: Path,
    **given: Any,
) -> int:
    """Measure what results/ lacks of a package's releases or a branch's commits, and confirm each change.

    RANGE is A..B (both included), A.., a list with commas, or a branch. By default it runs from the first recorded
    revision to the newest, and NEW runs from the last. With --rounds 0 and no --bisect, nothing is run.
    """
    from bisect_perf.cli.output import check_writable, write_json
    from bisect_perf.commands.sweep import as_recorded
    from bisect_perf.commands.sweep import sweep as run
    from bisect_perf.report.progress import live
    from bisect_perf.tracking.recorded import read_recorded
    from bisect_perf.tracking.summary import as_json_text, as_text
    from bisect_perf.tracking.table import tabulate, to_csv

    text = _range_or_argument(text, given)
    chosen, to_stdout = _options(**given, benchmarks=benchmark_rules()), json_file == Path("-")
    check_writable(root if rounds or bisect else None, None if to_stdout else json_file and json_file.parent)
    if rounds or bisect:
        with live() as progress:
            swept = run(package, text, chosen, progress, root=root, rounds=rounds, machine=machine, bisect=bisect)
    else:
        swept = as_recorded(package, text, chosen, root)
    recorded = read_recorded(root, swept.history)
    if rounds or bisect or not (csv_file or json_file):
        click.echo(as_text(swept, recorded), sys.stderr if csv_file or to_stdout else sys.stdout)
    if json_file:
        write_json(json_file, as_json_text(swept, recorded))
    if csv_file:
        csv_file.write(to_csv(tabulate(recorded.records)))
    return 3 if swept.problems and not (swept.measured or swept.searched) else 0


@command("findings", "findings d936b214d --accept 'Needed for safety under jit.'")
@click.argument("wanted", metavar="[ID]", required=False)
@click.option("--accept", "reason", metavar="REASON", help="Mark it as a slowdown to live with.")
@click.option("--reopen", is_flag=True, help="Take that mark back.")
@options.root
def findings(wanted: str | None, reason: str | None, reopen: bool, root: Path) -> None:
    """List what `sweep --bisect` has found, show one finding, or accept it."""
    from bisect_perf.commands.findings import accept, content, stored
    from bisect_perf.report.terminal import show

    if reopen and reason is not None:
        raise InputError("--accept and --reopen contradict each other.", "Give one of them.")
    found = accept(root, wanted, reason) if reopen or reason is not None else stored(root, wanted)
    show(list(content(root, found)))


@command("init")
@options.cache_dir
def init(cache_dir: Path | None) -> None:
    """Set up tracking in this repository. No file is overwritten."""
    from bisect_perf.commands.init import init as run

    for line in run(Options(cache_dir=cache_dir)):
        click.echo(printable(line))


@command("site --out public")
@options.root
@click.option("--out", type=options.FOLDER, help="The site's folder.  [default: site, beside results/]")
def site(root: Path, out: Path | None) -> None:
    """Build a static site from results/ and findings/. It needs no network."""
    from bisect_perf.report.progress import live
    from bisect_perf.tracking.site.build import build_site

    with live() as progress:
        page = build_site(root, out or root / "site", progress)
    click.echo(page)


@command("env jax 0.4.30 -- python slow.py")
@options.package
@click.argument("revision")
@click.argument("words", nargs=-1, metavar="[-- COMMAND]")
@options.environment
def env(package: str, revision: str, words: tuple[str, ...], **given: Any) -> None:
    """Build a revision's environment, and print its Python or run a command in it.

    REVISION is a version, a git ref, or WORKTREE for the checkout with its uncommitted changes.
    """
    from bisect_perf.commands.env import environment_of
    from bisect_perf.report.progress import live
    from bisect_perf.system.cache import Cache

    chosen = Options(**given)
    lock = click.get_current_context().with_resource(Cache(chosen.cache_dir).in_use())
    with live() as progress:
        environment = environment_of(package, revision, chosen, progress)
    if not words:
        return click.echo(environment.python)
    os.set_inheritable(lock, True)  # The command takes our place, and its environment must not be pruned under it.
    try:
        os.execvpe(words[0], words, environment.variables())
    except OSError as error:
        raise InputError(f"Cannot run {words[0]}: {error.strerror}.", "Try `python -m MODULE`.") from None


@command("cache --prune 30")
@click.option(
    "--prune",
    type=click.FloatRange(min=0),
    metavar="DAYS",
    help="Remove what has gone unused for this long; 0 removes all.",
)
@options.cache_dir
def cache(prune: float | None, cache_dir: Path | None) -> None:
    """Show what is on disk, or prune it."""
    from bisect_perf.report.document import Heading, Table
    from bisect_perf.report.phrases import quantity
    from bisect_perf.report.terminal import show
    from bisect_perf.system.cache import Cache

    store = Cache(cache_dir)
    if prune is not None:
        removed = store.prune(prune * 24 * 3600)
        busy = "Removed nothing, because a running command uses this cache. Prune it when that has ended."
        click.echo(busy if removed is None else f"Removed {removed} entries.", err=True)
    usage = store.usage()
    rows = [(kind, str(entries), quantity(size, "bytes")) for kind, (entries, size) in usage.items()]
    total = ("total", "", quantity(sum(size for _, size in usage.values()), "bytes"))
    show([Heading(str(store.root), level=1), Table(("kind", "entries", "size"), (*rows, total))])


COMMANDS = (find, deps, compare, explain, sweep, findings, site, init, env, cache)
