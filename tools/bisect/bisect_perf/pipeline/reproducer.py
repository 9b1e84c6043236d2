"""One PEP 723 script that runs a reproducer at both ends, with `uv run` and without this tool."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.measure.runner import Runner
from bisect_perf.model import DEVICE, Point, Revision, of_pin
from bisect_perf.report import notes
from bisect_perf.report.html import templates
from bisect_perf.report.model import Culprit
from bisect_perf.report.notes import Note
from bisect_perf.system import interrupts
from bisect_perf.system.text import cause_of, printable, redact_json, redact_words
from bisect_perf.workloads.standalone import Standalone


class End(NamedTuple):
    label: str
    python: str
    requirements: tuple[str, ...]
    variables: Mapping[str, str]


def _text(text: str) -> str:
    """A file as a literal. A second `/// script` block would be an error, and credentials must stay behind."""
    text = printable(re.sub(r"\r\n?", "\n", text))
    text = re.sub(r"(?m)^# /// script\s*?$", "#", text)
    text += "" if text.endswith("\n") else "\n"
    quotes = next((each for each in ("'''", '"""') if each not in text), None)
    return f"r{quotes}{text}{quotes}" if quotes else repr(text)


def _words(words: Sequence[str]) -> str:
    return json.dumps([*map(printable, redact_words(words))], ensure_ascii=False)


def reproducer(standalone: Standalone, good: End, bad: End) -> str:
    pages = templates(Path(__file__).parent, text=_text, words=_words, string=lambda text: _words([text])[1:-1])
    pages.autoescape, pages.keep_trailing_newline = False, True
    bad = bad._replace(variables=redact_json(dict(bad.variables)))
    return pages.get_template("reproducer.py.jinja").render(standalone=standalone, good=good, bad=bad)


def _requirement(tools: Toolchain, revision: Revision) -> str:
    """A commit of a repository that has no web address can only be had from the folder that it lies in."""
    if not revision.commit:
        return f"{revision.package}=={revision.version}"
    package = tools.packages.get(revision.package)
    repository, folder = package.history(), package.project_folder(revision.commit)
    url = package.web or (repository.location if "://" in repository.location else repository.top.as_uri())
    return f"{package.name} @ git+{url}@{revision.commit}" + (f"#subdirectory={folder}" if folder.parts else "")


def _installable(tools: Toolchain, revision: Revision, python: str) -> Revision:
    """A release whose files on the index are of no use was built from its tag, and so must the reader's be."""
    if revision.commit or tools.wheels.of(revision, python).origin != "tag":
        return revision
    return replace(revision, commit=tools.packages.get(revision.package).tagged(str(revision.version)))


def _end(tools: Toolchain, point: Point, unnamed: str, is_named: bool) -> End:
    pins = (point if interrupts.asked() else tools.add_device_pins(point)).pins
    own = [_installable(tools, point.revision, point.python)] if point.revision else []
    revisions = [*own, *starmap(of_pin, pins)]
    label = (
        f"{point.revision.package} {point}"
        if point.revision and is_named
        else f"{unnamed} versions, on Python {point.python}"
    )
    variables = {name: value for name, value in point.variables if name != DEVICE}
    return End(label, point.python, tuple(_requirement(tools, each) for each in revisions), variables)


def bug_reproducers(
    tools: Toolchain, runner: Runner, ends: Sequence[Point], culprits: Sequence[Culprit]
) -> tuple[dict[str, str], list[Note]]:
    """A script for the benchmark that each culprit moved most, or a note on why not. It must never cost the answer."""

    @cache
    def good_and_bad() -> tuple[End, End]:
        differ = ends[0].revision != ends[-1].revision
        return _end(tools, ends[0], "the earlier", differ), _end(tools, ends[-1], "the later", differ)

    scripts: dict[str, str] = {}
    failures = []
    for change in sorted((culprit.largest for culprit in culprits if culprit.changes), key=lambda each: -each.factor):
        try:
            good, bad = good_and_bad()
            standalone = runner.workload.standalone(change.benchmark).as_inspected([*runner.inspections.values()])
            scripts[change.benchmark] = reproducer(standalone, good, bad)
        except Exception as error:
            failures.append(cause_of(error))
    return scripts, [notes.NoReproducer(reason) for reason in dict.fromkeys(failures)]
