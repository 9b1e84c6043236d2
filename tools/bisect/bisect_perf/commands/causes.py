"""`sweep --bisect`: searching each confirmed step that has no finding, and storing what the search says."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from bisect_perf.commands.find import find
from bisect_perf.errors import BuildError, InputError, MeasureError, OutOfTime
from bisect_perf.history.package import Package, is_location
from bisect_perf.model import Change
from bisect_perf.options import Options, command_line
from bisect_perf.pipeline.setup import budget_of
from bisect_perf.report import notes
from bisect_perf.report.culprits import released
from bisect_perf.report.explanation import OUTSIDE_JAX, Explanation
from bisect_perf.report.explanation.summary import summary
from bisect_perf.report.model import Culprit, Interrupted, Report
from bisect_perf.report.phrases import times
from bisect_perf.report.progress import Progress
from bisect_perf.system.text import last_line, redact
from bisect_perf.tracking.configs import from_root
from bisect_perf.tracking.findings import (
    Finding,
    FindingStore,
    Patch,
    Place,
    StepName,
    explains_more,
    identifier,
    merged,
    repair_of,
)
from bisect_perf.tracking.recorded import read_recorded
from bisect_perf.tracking.series import Link, Series, pattern_of
from bisect_perf.tracking.summary import Swept

Steps = Sequence[tuple[Series, Link]]
"""Steps in one direction between two revisions, the largest first."""
_MOST_PLACES = 5
_MOST_FILES = 50


def _without_code(value: Any) -> Any:
    """A finding is committed and published, so it must not hold another project's source."""
    if isinstance(value, dict):
        return {key: "" if key == "code" else _without_code(each) for key, each in value.items()}
    return [*map(_without_code, value)] if isinstance(value, list) else value


def _places(found: Explanation) -> list[Place]:
    program = found.get("program")
    in_program = program["sites"] if program and not program["same"] else []
    in_python = found.get("python", [])
    ordered = [*in_python, *in_program] if found.get("phase") in OUTSIDE_JAX else [*in_program, *in_python]
    # The time may be spent in code that did not change, when it is the caller that did.
    sites = (
        place
        for site in (*found.get("memory", []), *ordered)
        for place in (site, *(caller for caller in site["callers"] if caller["changed"]))
    )
    named = (*found.get("operations", [])[:1], *found.get("buffers", [])[:1], *sites)
    places = (Place(place["file"], place["line"], place["function"], place["changed"]) for place in named)
    return sorted(dict.fromkeys(places), key=lambda place: not place.changed)[:_MOST_PLACES]


def _lines(found: Explanation) -> list[str]:
    others = (f"In {each['benchmark']}: {' '.join(summary(each))}" for each in found.get("others", ()))
    return [*summary(found), *others]


def _asking(options: Options, steps: Steps) -> Options:
    """The options of the search for these steps. A reproducer keeps its own, since one run yields all its measures."""
    least = min(options.min_change_of(series.measured) for series, _ in steps)
    options = replace(options, fixes=not steps[0][1].slower, locked=True, min_change=least, benchmarks=())
    if "reproducer" in steps[0][0].details:
        return options
    pattern = pattern_of(series for series, _ in steps)
    return replace(options, bench=pattern, tier=None if options.suite else "full")


def _command(operand: str, options: Options, steps: Steps, root: Path) -> str:
    """The search that reproduces a finding, to be run in the root. A clone that served for the history is left out."""
    if is_location(operand) and not is_location(operand := from_root(operand, root)):
        operand = f"./{operand}"
    paths: dict[str, Any] = {name: getattr(options, name) for name in ("script", "suite")}
    paths = {name: Path(from_root(path, root)) for name, path in paths.items() if path}
    paths["pytest"] = tuple(os.path.relpath(target, root) for target in options.pytest)
    repo = options.repo if options.repo and "://" in options.repo and "file:" not in options.repo else None
    link = steps[0][1]
    return command_line([operand, link.before, link.after], replace(_asking(options, steps), repo=repo, **paths))


def _of_culprit(culprit: Culprit, report: Report, **common: Any) -> Finding:
    explanation: Explanation = _without_code(culprit.explanation)
    found = culprit.reduction
    # These say why the culprit's ratio is not that of the step on the chart.
    own = {change.benchmark for change in culprit.changes}
    left = [str(note) for note in report.notes if isinstance(note, notes.OtherStep) and note.change.benchmark in own]
    unresolved = (each for each in report.unresolved if each.benchmark in own)
    left += [f"Not accounted for: about {times(each.ratio)} in {each.benchmark}." for each in unresolved]
    name = (culprit.commit or "")[:9] or f"{culprit.package}-{culprit.first_bad_release or report.bad[:9]}"
    return Finding(
        id=identifier(name, *_qualifiers(common)),
        kind=culprit.kind,
        package=culprit.package,
        last_good_release=culprit.last_good_release,
        first_bad_release=culprit.first_bad_release,
        commit=culprit.commit,
        subject=culprit.subject,
        url=culprit.url,
        pull_request=culprit.pull_request,
        candidates=list(culprit.candidates),
        pins=list(culprit.pins),
        files=list(culprit.files[:_MOST_FILES]),
        changes=list(culprit.changes),
        places=_places(explanation),
        explanation=_lines(explanation) if "phases" in explanation else [],
        patch=Patch(found.changes, found.of, found.lines, found.ratio, found.interval) if found else None,
        notes=[*filter(None, [released(culprit)]), *culprit.notes, *left],
        **common,
    )


def _qualifiers(common: dict[str, Any]) -> list[str]:
    """One change may slow one benchmark and speed up another, and each of those is a finding."""
    return ["" if common["slower"] else "faster", "" if common["device"] == "cpu" else common["device"]]


def _why_unexplained(benchmark: str, step: Link, report: Report, options: Options) -> str:
    verdict = next((end.verdict for end in report.ends if end.benchmark == benchmark), "unclear")
    if verdict == "unclear":
        return f"The search could not tell whether {benchmark} differs between these versions."
    if verdict == "same":
        return f"The search saw no change of {options.min_change:g}% or more in {benchmark}."
    if (verdict == "slower") != step.slower:
        return f"The search saw {benchmark} change the other way."
    return f"The search saw the change in {benchmark} too, but confirmed no one change as its cause."


def _findings(
    report: Report, steps: Steps, operand: str, options: Options, root: Path, **common: Any
) -> Iterator[Finding]:
    """One for each culprit, and one for the steps that a finished search could not explain."""

    def about(own: Steps) -> dict[str, Any]:
        return common | {
            "steps": [StepName(series.name, link.before, link.after) for series, link in own],
            "command": _command(operand, options, own[:1], root),
            "slower": own[0][1].slower,
            "device": options.device,
            "day": date.today().isoformat(),
        }

    left = list(steps)
    for culprit in report.culprits:
        own = [step for change in culprit.changes for step in steps if step[0].measured == redact(change.benchmark)]
        # A search may read a reproducer's step from another of its measures than the sweep did.
        yield _of_culprit(culprit, report, **about(own := own or list(steps)))
        left = [step for step in left if step not in own]
    if left and common["complete"]:
        yield Finding(
            id=identifier(f"unexplained-{report.bad[:20]}", *_qualifiers(about(left))),
            kind="unexplained",
            package=str(report.package),
            changes=[Change(series.measured, *link.estimate, unit=series.unit) for series, link in left],
            notes=[_why_unexplained(series.measured, link, report, options) for series, link in left],
            **about(left),
        )


def _scripts(found: Sequence[Finding], report: Report) -> dict[str, str]:
    """Each culprit's own reproducer, by its finding's id."""
    return {
        finding.id: dict(culprit.facts.files).get("reproducer.py") or report.scripts.get(culprit.largest.benchmark, "")
        for finding, culprit in zip(found, report.culprits, strict=False)
        if culprit.changes
    }


def _store(new: Sequence[Finding], steps: Steps, store: FindingStore, scripts: Mapping[str, str]) -> None:
    """A finished search replaces what earlier ones said of its steps, except what has been accepted.

    It adds to what is known of a culprit from other steps. The reproducer is that of the search whose explanation is
    kept. Nothing is removed until all that is new has been saved.
    """
    searched = {StepName(series.name, link.before, link.after) for series, link in steps}
    stored = {finding.id: finding for finding in store.read()}
    outdated = {
        old.id: old
        for old in stored.values()
        if new and new[0].complete and old.device == new[0].device and searched.issuperset(old.steps)
    }
    for finding in new:
        script = scripts.get(finding.id)
        if old := outdated.pop(finding.id, None):
            finding.accepted = old.accepted
        elif old := stored.get(finding.id):
            script = script if explains_more(finding, old) else None
            finding = merged(old, finding)
        elif len(new) == 1:  # With several culprits, nobody has said which of them is acceptable.
            wider = (each for each in outdated.values() if each.kind in ("range", "unexplained"))
            finding.accepted = next(filter(None, (each.accepted for each in wider)), None)
        store.save(finding)
        if script:
            store.save_reproducer(finding, script)
        stored[finding.id] = finding
    for old in outdated.values():
        if old.accepted is None:
            store.remove(old)
        else:  # Its steps have had their search, and must not get it at every sweep.
            store.save(replace(old, complete=True, had_history=all(finding.had_history for finding in new)))


def search_causes(
    swept: Swept, operand: str, package: Package, options: Options, progress: Progress, root: Path
) -> None:
    """Search the steps of a sweep within what is left of its budget: slowdowns first, and the largest first."""
    recorded, store = read_recorded(root, swept.history), FindingStore(root, swept.history)
    # On a branch, --releases-only chose the tags, and the search is of the commits between them.
    options = replace(options, releases_only=options.releases_only and not recorded.table.branch)

    def has_history() -> bool:
        return not options.releases_only and package.repository is not None

    def is_settled(finding: Finding) -> bool:
        return finding.complete and (finding.kind != "range" or finding.had_history or not has_history())

    waiting = defaultdict(list)
    for series, link in sorted(swept.links(recorded), key=lambda step: (not step[1].slower, -step[1].factor)):
        causes = recorded.causes(series, link)
        if link.confirmed and not (causes and all(map(is_settled, causes))):
            waiting[link.before, link.after, link.slower].append((series, link))

    budget = budget_of(options, progress)
    for number, ((before, after, _), steps) in enumerate(waiting.items(), 1):
        budget.check()
        ends = f"{recorded.table.label(before)} → {recorded.table.label(after)}"
        progress.stage(f"search {number} of {len(waiting)}: {ends}, {times(steps[0][1].estimate.ratio)}")
        interrupted = False
        try:
            report = find(operand, before, after, replace(_asking(options, steps), advice=False), progress, root=root)
        except Interrupted as interrupt:
            report, interrupted = interrupt.report, True
        except (BuildError, MeasureError, InputError) as error:
            swept.problems[ends] = last_line(str(error))
            continue
        complete = not interrupted and budget.left > 0
        had_history = not any(culprit.kind == "range" for culprit in report.culprits) or has_history()
        found = list(_findings(report, steps, operand, options, root, complete=complete, had_history=had_history))
        # Findings are published, and a reproducer of the user's own may not be meant for that.
        is_public = steps[0][1].slower and not options.suite and "reproducer" not in steps[0][0].details
        _store(found, steps, store, _scripts(found, report) if is_public else {})
        swept.searched += 1
        if not complete:
            raise KeyboardInterrupt if interrupted else OutOfTime


def update_repairs(root: Path, history: str) -> None:
    """A new release may repair an old finding."""
    recorded = read_recorded(root, history)
    for finding in recorded.findings:
        # If its benchmarks have been edited since, what was known of them stands.
        steps = [step for step in finding.marked(recorded.series) if finding.slower and not step[0].is_earlier_form]
        if steps and (repair := repair_of(steps, recorded.findings, recorded.table)) != finding.repair:
            FindingStore(root, history).save(replace(finding, repair=repair))
