"""Every sentence about a culprit. Each follows from the culprit as a whole, so none can outlive what it rests on."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bisect_perf.report.phrases import count
from bisect_perf.system.text import some

if TYPE_CHECKING:
    from bisect_perf.report.model import Culprit


def title(culprit: "Culprit") -> str:
    if culprit.commit:
        return f"{culprit.package} {culprit.commit[:9]} {culprit.subject}"
    if (shown := culprit.explanation.get("reproducer")) and culprit.package == "jax":
        versions = [shown["fast"]["jaxlib"], shown["slow"]["jaxlib"]]
        return "jaxlib " + " → ".join(versions[:: -1 if culprit.explanation["slower"] == "before" else 1])
    releases = f" {culprit.last_good_release} → {culprit.first_bad_release}"
    known = culprit.last_good_release and culprit.first_bad_release
    left = f", among {count(len(culprit.candidates), 'commit')}" if culprit.candidates else ""
    if len(culprit.candidates) == 1:
        left = f", perhaps {culprit.candidates[0][:9]}"
    if not known and (moved := [pin for pin in culprit.pins if pin.package == culprit.package]):
        return f"{moved[0]}{left}"
    # A package that has the same versions, and moved with it, is no less of a suspect.
    ends = (culprit.last_good_release, culprit.first_bad_release)
    twins = [
        pin.package
        for pin in culprit.pins
        if pin.package in culprit.facts.moved_with and (pin.before, pin.after) == ends
    ]
    return f"{' and '.join([culprit.package, *twins])}{releases if known else ''}{left}"


def released(culprit: "Culprit") -> str | None:
    """Where a commit was released. It says "first" only if nothing can have shipped the change earlier."""
    facts, last, first = culprit.facts, culprit.last_good_release, culprit.first_bad_release
    if not (culprit.commit and first):
        return None
    if facts.shipped_early or facts.backports or facts.may_have_it:
        return f"Released in {first}{f', and not in {last}' if last else ''}."
    return f"First released in {first}{f', after {last}' if last else ''}."


def _other_releases(culprit: "Culprit") -> Iterator[str]:
    facts = culprit.facts
    if facts.shipped_early:
        opening = (
            "It shipped earlier in" if culprit.first_bad_release else "By the tags, this commit has shipped only in"
        )
        yield f"{opening} {some(facts.shipped_early)}."
    if facts.backports:
        yield f"The same patch shipped as another commit in {some(facts.backports)}."
    if facts.may_have_it and culprit.commit:
        yield f"No tag shows whether it is in {some(facts.may_have_it)}."
    elif facts.may_have_it:
        why = " Yanked releases and pre-releases are not searched." * bool(culprit.changes)
        yield f"The change may have begun with a release in between: {some(facts.may_have_it)}.{why}"


def _cause(culprit: "Culprit") -> Iterator[str]:
    """Which of the things that moved is to blame. An explanation can point to one of them, and clears none."""
    facts, runtime = culprit.facts, culprit.explanation.get("runtime")
    if facts.cleared and culprit.changes:
        yield (
            f"{facts.cleared.package} {facts.cleared} was measured on both versions of {culprit.package}, "
            f"so the change comes with {culprit.package} and with no commit of {facts.cleared.package}."
        )
    if brought := culprit.brought_by:
        yield f"It came in with {brought.package} {brought}, which changed the version of {culprit.package}."
    if facts.interpreters:
        yield "The interpreters that were measured are {} and {}.".format(*facts.interpreters)
    if facts.unlike_builds:
        yield "They come from different sources, so the cause may lie in how they were built."
    if facts.intermediate:
        yield f"{culprit.package} {facts.intermediate} was measured in place of {culprit.first_bad_release}."
    others = some(facts.moved_with, 5)
    if facts.moved_with and facts.tied:
        yield f"Neither version of {culprit.package} runs with the other's {others}, so they count as one change."
    elif facts.moved_with and "reproducer" not in culprit.explanation:
        together = f"{culprit.package} was measured only together with the change of {others}"
        if runtime:
            yield f"{together}. The explanation points to {runtime}, but no timing has confirmed that."
        else:
            yield f"{together}, so the cause may lie in {'either' if len(facts.moved_with) == 1 else 'any of them'}."
    if facts.upstream:
        yield "{} is built from these commits: {}".format(*facts.upstream)


def _extent(culprit: "Culprit") -> Iterator[str]:
    """Why the step is no narrower, and what it takes besides. Without `changes` there is no confirmed step."""
    facts = culprit.facts
    if facts.obstacle:
        yield facts.obstacle
    if not culprit.changes:
        return
    slower = culprit.changes[0].ratio > 1
    if facts.gradual:
        trend = "slower" if slower else "faster"
        yield f"Several changes share this: it gets {trend} gradually, and none of them was confirmed by itself."
    elif facts.failing:
        times, error = facts.failing
        yield f"It is no narrower because the revisions inside it fail ({times} tried): {error}"
    elif facts.unproven and not (culprit.candidates and facts.obstacle):
        kind = "commit" if culprit.candidates else "release"
        yield f"The {'slowdown' if slower else 'speed-up'} is confirmed, but no single {kind} was shown to cause it."
    if facts.needs:
        effect = "does harm" if slower else "helps"
        yield f"It {effect} only together with {some([str(change) for change in facts.needs])}."


def notes(culprit: "Culprit") -> tuple[str, ...]:
    return (*_other_releases(culprit), *_cause(culprit), *_extent(culprit))
