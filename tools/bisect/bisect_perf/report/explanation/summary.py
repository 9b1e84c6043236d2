"""An explanation in the few sentences that matter most. An inspection's times are rough, so they appear as shares."""

from collections.abc import Iterator, Sequence

from bisect_perf.report.explanation import (
    OUTSIDE_JAX,
    Buffer,
    Explanation,
    Figure,
    Growth,
    Operation,
    Place,
    ProgramSummary,
    Site,
)
from bisect_perf.report.phrases import quantity, times

_MOST_LINES = 4  # A summary is read at a glance, and the HTML report has the rest.
_LONGEST_CODE = 70  # A quotation shares its line with a path and some figures.
_WORTH_SAYING = 1.2  # A count that grew by less explains little.
PHASE_NAMES = {
    "import": "importing modules",
    "tracing": "tracing",
    "lowering": "lowering",
    "compiling": "compiling",
    "dispatch": "dispatching calls",
    "execution": "running compiled programs",
    "python": "Python code",
}
_COUNTED = {"tracing": ("traces", "traces"), "compiling": ("compilations", "compiles")}
_ORDERS = ("constant", "linear", "quadratic", "cubic")
_MARKS = {"line": ", a line that changed", "function": ", a function that changed", None: ""}


def amount(value: float) -> str:
    if value >= 1e6:
        return f"{value:.1e}".replace("e+0", "e").replace("e+", "e")
    return f"{value:,.0f}" if value >= 9.5 else f"{value:.2g}"


def shown(value: float, unit: str) -> str:
    return quantity(value, unit) if unit and value else amount(value)


def _fast_and_slow(found: Explanation, figure: Figure) -> tuple[float, float]:
    before, after = figure["before"] or 0.0, figure["after"]
    return (after, before) if found["slower"] == "before" else (before, after)


def _in_place_of(found: Explanation, figure: Figure, noun: str) -> str:
    """As in `610 operations in place of 93`."""
    fast, slow = (shown(value, figure["unit"]) for value in _fast_and_slow(found, figure))
    noun = noun.removesuffix("s") if slow == "1" else noun
    return f"{slow} {noun}".strip() + ("" if figure["before"] is None or fast == slow else f" in place of {fast}")


def share_of_time(found: Explanation, figure: Figure) -> float:
    """Of the time that was added or, with one side, of all the time."""
    fast, slow = _fast_and_slow(found, figure)
    phases = (_fast_and_slow(found, each) for each in found["phases"].get(found["window"], []))
    return min(1.0, max(0.0, slow - fast) / (sum(max(0.0, new - old) for old, new in phases) or 1.0))


def _about(share: float) -> str:
    return "Nearly all" if share > 0.95 else f"About {share:.0%}"


def _the_time(found: Explanation) -> str:
    whose = "the first call's" if found["window"] == "first" and "steady" in found["phases"] else "the"
    return f"{whose} time" if len(found["sides"]) == 1 else f"{whose} extra time"


def listed(found: Explanation, figures: Sequence[Figure]) -> str:
    return ", ".join(
        f"{share_of_time(found, figure):.0%} of {_the_time(found)}"
        if figure["unit"] == "seconds"
        else _in_place_of(found, figure, figure["name"])
        for figure in figures
    )


def where(place: Place) -> str:
    at = f"{place['file']}:{place['line']}"
    return at if place["function"] == "<module>" else f"{place['function']} ({at})"


def _quoted(place: Place) -> str:
    code = place["code"] if len(place["code"]) <= _LONGEST_CODE else place["code"][: _LONGEST_CODE - 1] + "…"
    return where(place) + _MARKS[place["changed"]] + (f": {code}" if code else ".")


def operation_name(operation: Operation) -> str:
    loop, in_gradient = operation["loop"], " in the backward pass" * operation["transposed"]
    length = f" of {loop['turns']:,} iterations" if loop and loop["turns"] else ""
    name = operation["name"].partition(" (")[0]
    if operation.get("one_kernel"):
        return f"a loop{length}{in_gradient} around a {name}"
    if operation["is_loop"]:
        return f"a loop{length}{in_gradient}"
    return f"a {name}{in_gradient}" + (f" inside a loop{length}" if loop else "")


def operation_text(operation: Operation) -> str:
    """What an operation is, and how much it matters."""
    dilation, loop = "×".join(map(str, operation["dilation"])), operation["loop"]
    facts = [
        operation["signature"],
        dilation and f"its input is dilated {dilation} with zeros",
        f"the loop is at {loop['file']}:{loop['line']}" if loop and not operation["is_loop"] else "",
    ]
    about = f" ({'; '.join(filter(None, facts))})" if any(facts) else ""
    whole = "time" if operation["before"] is None else "extra time"
    return f"{operation['share']:.0%} of the program's {whole} goes to {operation_name(operation)}{about}"


def buffer_text(buffer: Buffer) -> str:
    return f"{buffer['signature']} ({quantity(buffer['bytes'], 'bytes')}), the result of a {buffer['name']}"


def _operations(found: Explanation) -> Iterator[str]:
    operations = found.get("operations", [])
    for first in operations[:1]:
        beside = [each for each in operations[1:] if where(each) == where(first)][:1]
        forward = " in the forward pass" * (first["transposed"] and not any(each["transposed"] for each in beside))
        more = "".join(f", and {each['share']:.0%} to {operation_name(each)}{forward}" for each in beside)
        yield f"{operation_text(first)}{more}, from {_quoted(first)}"
        if first.get("one_kernel"):
            yield "XLA runs that loop as one kernel, so it is timed as a whole. The operation named is its largest."
    if found.get("overhead") or (operations and operations[0]["alike"]):
        yield "No one operation stands out: all slowed alike. That points to the runtime's cost for each operation."


def _phase(found: Explanation) -> Iterator[str]:
    figures = found["phases"].get(found["window"], [])
    if main := next((figure for figure in figures if figure["name"] == found["phase"]), None):
        share = share_of_time(found, main)
        how_much = f"{_about(share)} of {_the_time(found)} goes to" if share >= 0.5 else "The change lies in"
        counted, verb = _COUNTED.get(main["name"], ("executions", "runs a program"))
        counts = [_fast_and_slow(found, figure) for figure in found["counts"] if figure["name"] == counted]
        often = "".join(
            f": JAX {verb} {amount(slow)} times" + (f" in place of {amount(fast)}" if fast else "")
            for fast, slow in counts
            if slow > max(1, _WORTH_SAYING * fast) and main["name"] not in ("python", "import")
        )
        yield f"{how_much} {PHASE_NAMES[main['name']]}{often}."


def _site(site: Site, lead: str) -> Iterator[str]:
    yield f"{lead} {_quoted(site)}"
    changed = [caller for caller in site["callers"] if caller["changed"]]
    if changed:
        yield f"That is called from {_quoted(changed[0])}"


def _in_python(found: Explanation, site: Site) -> Iterator[str]:
    time, *calls = site["figures"]
    often = "".join(
        f", over {_in_place_of(found, each, 'calls')}," for each in calls if max(each["after"], each["before"] or 0) > 1
    )
    yield from _site(site, f"{_about(share_of_time(found, time))} of {_the_time(found)} is spent{often} in")


def _second_cause(sites: Sequence[Site]) -> list[Site]:
    """A further function that was edited and holds a good part of the change, as where a script times two things."""

    def grown(site: Site) -> float:
        return abs(site["figures"][0]["after"] - (site["figures"][0]["before"] or 0.0))

    told = {place["function"] for site in sites[:1] for place in (site, *site["callers"])}
    return [s for s in sites[1:] if s["changed"] and s["function"] not in told and grown(s) >= grown(sites[0]) / 5][:1]


def _size(found: Explanation, program: ProgramSummary) -> str:
    """How the slow side's program differs in size."""
    totals = {figure["name"]: figure for figure in program["totals"]}
    operations = totals.get("operations")
    is_worth_saying = operations and operations["before"] != operations["after"]
    said = [f"has {_in_place_of(found, operations, 'operations')}"] if operations and is_worth_saying else []
    for name, words in (("XLA flops", "does {} the arithmetic"), ("temporary memory", "needs {} the scratch memory")):
        fast, slow = _fast_and_slow(found, totals[name]) if name in totals else (0.0, 0.0)
        said += [words.format(times(slow / fast))] if slow > _WORTH_SAYING * fast > 0 and len(said) < 2 else []
    if not said:
        return "The two programs differ, but not in size."
    whose = "" if len(found["sides"]) == 1 else "Before the change, " if found["slower"] == "before" else "Now "
    if found["sides"][0] == "A":
        whose = "" if len(found["sides"]) == 1 else f"In {found['sides'][found['slower'] == 'after']}, "
    return f"{whose}{'the' if whose else 'The'} program {', and '.join(said)}."


def _program(found: Explanation, program: ProgramSummary) -> Iterator[str]:
    if "reproducer" in found:
        yield "Given the same program, one version of jaxlib is slower than the other, so the cause is in jaxlib."
    elif runtime := found.get("runtime"):
        yield f"JAX hands XLA the same program in both versions, which points to {runtime}."
    elif not program["same"]:
        yield _size(found, program)
    elif not found["traps"] and "compiled" not in found and found["phase"] in ("execution", "compiling"):
        yield "JAX hands XLA the same program in both versions, so look at its inputs, or at how often it runs."
    lead = "Most of its operations come from" if len(found["sides"]) == 1 else "Most of its new work comes from"
    sites = [] if program["same"] or "reproducer" in found else program["sites"][:1]
    is_edited = any(place["changed"] for site in sites for place in (site, *site["callers"]))
    if is_edited or not found.get("operations"):
        yield from (line for site in sites for line in _site(site, lead))
    yield from _operations(found)
    is_overhead = found.get("overhead") or any(each["alike"] for each in found.get("operations", ()))
    yield from filter(None, [not is_overhead and found.get("compiled")])


def _findings(found: Explanation) -> Iterator[str]:
    in_python, program, sites = found["phase"] in OUTSIDE_JAX, found.get("program"), found.get("python", [])
    for pitfall in found["traps"]:
        yield pitfall["text"] + (f" See {_quoted(pitfall['place'])}" if pitfall["place"] else "")
    # That a program's own operations take longer says no less than that it runs longer.
    goes_without_saying = {"python": sites, "execution": found.get("operations") or (program and not program["same"])}
    if not goes_without_saying.get(str(found["phase"])):
        yield from _phase(found)
    for figure in found.get("packages", [])[:1]:
        yield f"About {listed(found, [figure])} is spent in the package {figure['name']}."
    for buffer in found.get("buffers", [])[:1]:
        yield f"The largest {'new ' * (len(found['sides']) > 1)}array is {buffer_text(buffer)} in {_quoted(buffer)}"
    for site in [] if found.get("buffers") else found.get("memory", [])[:1]:
        yield from _site(site, f"Memory rises by {_in_place_of(found, site['figures'][0], '')} in")
    python = [line for site in sites[:1] for line in _in_python(found, site)]
    yield from python if in_python else ()
    if in_python and len(found["sides"]) > 1:
        yield from (line for site in _second_cause(sites) for line in _in_python(found, site))
    if program and not (in_python and python):
        yield from _program(found, program)
    yield from python if found["phase"] == "tracing" else ()
    told = tuple(f"{site['function']} in " for site in sites[:1])
    for figure in [each for each in found.get("calls", []) if not each["name"].startswith(told)][:1]:
        if in_python and len(found["sides"]) > 1:
            yield f"{figure['name']} is called {_in_place_of(found, figure, 'times')}."


def _growth(growth: Growth) -> str:
    sides = (max(0, round(growth["before"])), max(0, round(growth["after"])))
    old, new = (_ORDERS[power] if power < len(_ORDERS) else f"the power of {power}" for power in sides)
    return (
        f"The growth with size went from {old} to {new}: exponent {growth['before']:.1f} → {growth['after']:.1f}, "
        f"over sizes {growth['sizes'][0]:,} to {growth['sizes'][-1]:,}."
    )


def summary(found: Explanation) -> list[str]:
    """The leading findings. The growth, a confirmed flag, and a warning that the work differs, are never left out."""
    last = [_growth(found["growth"])] if "growth" in found else []
    if flag := found.get("flag"):
        last.append(f"With {flag['variable']}, the slow version was measured to be {times(flag['gain'])} faster.")
    if (outputs := found.get("outputs")) and not outputs["same"]:
        last.append(f"Warning: it may not be the same work. {outputs['text']}")
    lines = [*list(dict.fromkeys(_findings(found) if "phases" in found else ()))[:_MOST_LINES], *last]
    return lines or ["A profile shows no function or operation that stands out."]
