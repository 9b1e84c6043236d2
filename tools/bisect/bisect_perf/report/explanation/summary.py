"""An explanation in the few lines that matter most."""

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

_MOST_LINES = 5  # A summary is read at a glance, and the HTML report has the rest.
_LONGEST_CODE = 70  # A quotation shares its line with a path and some figures.
PHASE_NAMES = {"python": "Python code"}
_ORDERS = ("constant", "linear", "quadratic", "cubic")
_MARKS = {"line": ", a changed line", "function": ", a changed function", None: ""}


def amount(value: float) -> str:
    if value >= 1e6:
        return f"{value:.1e}".replace("e+0", "e").replace("e+", "e")
    return f"{value:,.0f}" if value >= 9.5 else f"{value:.2g}"


def shown(value: float, unit: str) -> str:
    return quantity(value, unit) if unit and value else amount(value)


def _moved(figure: Figure) -> str:
    """Write a figure as `1 ms → 3 ms`, or as one value where there is no change to show."""
    values = (shown(value, figure["unit"]) for value in (figure["before"], figure["after"]) if value is not None)
    return " → ".join(dict.fromkeys(values))


def listed(figures: Sequence[Figure]) -> str:
    return ", ".join(f"{figure['name']} {_moved(figure)}" for figure in figures)


def where(place: Place) -> str:
    function = "" if place["function"] == "<module>" else f" in {place['function']}"
    return f"{place['file']}:{place['line']}{function}"


def _quoted(place: Place) -> str:
    code = place["code"] if len(place["code"]) <= _LONGEST_CODE else place["code"][: _LONGEST_CODE - 1] + "…"
    return where(place) + _MARKS[place["changed"]] + (f": {code}" if code else "")


def operation_name(operation: Operation) -> str:
    loop, in_gradient = operation["loop"], " of a gradient" if operation["transposed"] else ""
    turns = f" of {loop['turns']:,} turns" if loop and loop["turns"] else ""
    if operation["is_loop"]:
        return f"the {'backward ' * operation['transposed']}loop{turns}"
    return f"the {operation['name']}{in_gradient}" + (f" in a loop{turns}" if loop else "")


def operation_text(operation: Operation) -> str:
    """What an operation is, and how much it matters."""
    dilation, loop = "×".join(map(str, operation["dilation"])), operation["loop"]
    facts = [
        operation["signature"],
        dilation and f"its input is dilated {dilation} with zeros",
        f"the loop is at {loop['file']}:{loop['line']}" if loop and not operation["is_loop"] else "",
    ]
    about = f" ({'; '.join(filter(None, facts))})" if any(facts) else ""
    whole = "time" if operation["before"] is None else "difference"
    return f"{operation['share']:.0%} of the program's {whole} is in {operation_name(operation)}{about}"


def buffer_text(buffer: Buffer) -> str:
    return f"{buffer['signature']}, {quantity(buffer['bytes'], 'bytes')}, made by {buffer['name']}"


def _operations(found: Explanation) -> Iterator[str]:
    operations = found.get("operations", [])[:2]
    yield from (f"{operation_text(operation)}, at {_quoted(operation)}" for operation in operations)
    if found.get("overhead") or (operations and operations[0]["alike"]):
        yield "No operation stands out: all grew alike, so it is the runtime's cost for each operation."


def _phase(found: Explanation) -> Iterator[str]:
    figures = found["phases"].get(found["window"], [])
    main = next((figure for figure in figures if figure["name"] == found["phase"]), None)
    if main:
        name, each = PHASE_NAMES.get(main["name"], main["name"]), " a call" if found["window"] == "steady" else ""
        whole = f" of {quantity(sum(f['after'] for f in figures), 'seconds')}" if main["before"] is None else ""
        start = "The time goes to" if main["before"] is None else "The change is in"
        counts = [figure for figure in found["counts"] if figure["before"] or figure["after"]]
        plain = all(figure["name"] == "executions" and figure["before"] == figure["after"] for figure in counts)
        often = "" if plain else f" ({listed(counts)})"
        fast, slow = sorted((main["before"] or 0.0, main["after"]))
        visible = slow > 1.1 * fast and (slow == main["after"]) == (found["slower"] == "after")
        yield f"{start} {name}{f': about {_moved(main)}{whole}{each}' if visible else ''}{often}."


def _site(site: Site, lead: str) -> Iterator[str]:
    yield f"{lead} ({listed(site['figures'][:2])}) at {_quoted(site)}"
    changed = [caller for caller in site["callers"] if caller["changed"]]
    if changed:
        yield f"Reached from {_quoted(changed[0])}"


def _second_cause(sites: Sequence[Site]) -> list[Site]:
    """A further function that was edited and holds a good part of the change, as where a script times two things."""

    def grown(site: Site) -> float:
        return abs(site["figures"][0]["after"] - (site["figures"][0]["before"] or 0.0))

    told = {place["function"] for site in sites[:1] for place in (site, *site["callers"])}
    return [s for s in sites[1:] if s["changed"] and s["function"] not in told and grown(s) >= grown(sites[0]) / 5][:1]


def _program(found: Explanation, program: ProgramSummary) -> Iterator[str]:
    one_sided = len(found["sides"]) == 1
    if runtime := found.get("runtime"):
        yield f"The costliest program is the same, yet one untimed process a side differs, which points to {runtime}."
    elif program["same"] and "compiled" not in found and found["phase"] in ("execution", "compiling"):
        yield "The costliest program is the same on both sides: look at its data, or at how often it runs."
    elif not program["same"]:
        yield f"The program{'' if one_sided else 's differ'}: {listed(program['totals'])}."
    is_edited = any(place["changed"] for site in program["sites"][:1] for place in (site, *site["callers"]))
    yield from () if is_edited else _operations(found)
    yield from filter(None, [found.get("compiled")])
    if not program["same"]:
        for site in program["sites"][:1]:
            yield from _site(site, "Most is emitted" if one_sided else "It differs most")
    yield from _operations(found)


def _findings(found: Explanation) -> Iterator[str]:
    yield from _phase(found)
    if packages := found.get("packages"):
        yield f"The time goes to {packages[0]['name']} ({listed(packages)})."
    for pitfall in found["traps"]:
        yield pitfall["text"] + (f" See {_quoted(pitfall['place'])}" if pitfall["place"] else "")
    for buffer in found.get("buffers", [])[:1]:
        yield f"The largest {'new ' * (len(found['sides']) > 1)}array is {buffer_text(buffer)}, at {_quoted(buffer)}"
    for site in found.get("memory", [])[:1]:
        yield from _site(site, "The peak is allocated")
    in_python = found["phase"] in OUTSIDE_JAX
    python = [line for site in found.get("python", [])[:1] for line in _site(site, "Python spends it")]
    yield from python if in_python else ()
    if in_python and len(found["sides"]) > 1:
        yield from (
            line for site in _second_cause(found.get("python", [])) for line in _site(site, "It also spends it")
        )
    if (program := found.get("program")) and not (in_python and python):
        yield from _program(found, program)
    yield from python if found["phase"] == "tracing" else ()
    told = tuple(f"{site['function']} in " for site in found.get("python", [])[:1])
    calls = [figure for figure in found.get("calls", []) if not figure["name"].startswith(told)]
    if in_python and calls and len(found["sides"]) > 1:
        yield f"Calls that differ most: {listed(calls[:2])}."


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
        without, with_it = (quantity(value, flag["unit"]) for value in (flag["without_it"], flag["with_it"]))
        last.append(f"{flag['variable']} makes it {times(flag['gain'])} faster, confirmed: {without} → {with_it}.")
    if (outputs := found.get("outputs")) and not outputs["same"]:
        last.append(f"Warning: it may not be the same work. {outputs['text']}")
    lines = [*list(dict.fromkeys(_findings(found) if "phases" in found else ()))[: _MOST_LINES - len(last)], *last]
    return lines or ["No phase, program or function stands out in a single untimed process."]
