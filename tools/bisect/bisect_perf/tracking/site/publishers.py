"""What `asv publish` does in addition once the plugin is loaded."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from importlib.metadata import distribution
from operator import methodcaller
from pathlib import Path
from typing import Any

from asv.commands.publish import Publish
from asv.graph import Graph
from asv.plugins.regressions import Regressions, _GraphDataFilter
from asv.publishing import OutputPublisher

from bisect_perf.system.text import redact, redact_json
from bisect_perf.tracking.asv_repo import Releases
from bisect_perf.tracking.recorded import Recorded, read_recorded
from bisect_perf.tracking.results import ENVIRONMENT
from bisect_perf.workloads.catalogue import title

_HERE = Path(__file__).parent
SCRIPT_EDITS = (
    # The graph reads the range to highlight from its address, and a version is no hash.
    ("graphdisplay.js", "([a-z0-9]+)-([a-z0-9]+)", "([^-]+)-([^-]+)"),
    ("graphdisplay.js", ".text(bm_name);", ".text($.asv.main_json.benchmarks[bm_name].pretty_name);"),
    (
        "graphdisplay.js",
        'parts.push(key + "-" + value);',
        'parts.push(key === "machine" ? value : `${key} = ${value}`);',
    ),
    ("graphdisplay.js", "axisLabel = 'commits';", "axisLabel = 'versions';"),
    ("graphdisplay.js", 'text = "commit";', 'text = "version";'),
    ("regressions.js", ".text(benchmark_name);", ".text(data.titles[regressions.indexOf(item)]);"),
    ("regressions.js", ">Commit<", ">Version<"),
    # The list holds repaired slowdowns too, so each gives the value right after it.
    ("regressions.js", ">Best after<", ">After<"),
)
"""In which of asv's scripts, what is replaced by what."""
_OUR_HEAD = (
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    '<link rel="stylesheet" href="releases.css"><script src="releases.js"></script>'
)
_REMOTE = re.compile(r'(src|href)="https://[^"]*/([\w.-]+)" integrity="[^"]*" crossorigin="[^"]*"')

# asv's scripts put the strings of index.json into HTML as they are, some as text and some as markup, so escaping would
# show. A name that leads to a graph gets the underscores which asv gives to the graph's file.
_IN_TEXT, _IN_NAMES = str.maketrans("<>", "\u2039\u203a"), str.maketrans('<>"', "___")

_all_results, _publish = Publish.iter_results, Publish.run


def _results_by_machine(*arguments: Any) -> Iterator[Any]:
    """asv gives each detail of a machine its own selector, so choosing another machine would select no graph."""
    for results in _all_results(*arguments):
        for name in results.params.keys() - {"machine"} if results.env_name == ENVIRONMENT else ():
            del results.params[name]
        yield results


def _translated(data: Any, table: dict[int, int]) -> Any:
    if isinstance(data, dict):
        return {key.translate(table): _translated(value, table) for key, value in data.items()}
    if isinstance(data, list):
        return [_translated(each, table) for each in data]
    return data.translate(table) if isinstance(data, str) else data


def _without_markup(text: str) -> str:
    index = redact_json(json.loads(text))
    for key in ("params", "graph_param_list", "machines"):
        index[key] = _translated(index[key], _IN_NAMES)
    benchmarks = {name.translate(_IN_NAMES): details for name, details in index["benchmarks"].items()}
    index["benchmarks"] = {name: details | {"name": name} for name, details in benchmarks.items()}
    return json.dumps(_translated(index, _IN_TEXT))


def _publish_safely(conf: Any, *arguments: Any, **options: Any) -> None:
    """asv writes index.json after the last publisher has run."""
    _publish(conf, *arguments, **options)
    _edit(Path(conf.html_dir, "index.json"), _without_markup)


def patch_publish() -> None:
    Publish.iter_results, Publish.run = staticmethod(_results_by_machine), staticmethod(_publish_safely)


def _edit(path: Path, change: Callable[[str], str]) -> None:
    path.write_text(change(path.read_text("utf-8")), "utf-8")


def _plain_name(name: str) -> str:
    """Drop a file name's version and `.min`, so that `jquery-3.3.1.min.js` becomes `jquery.js`."""
    return re.sub(r"(-[\d.]+\d)?(\.min)?(?=\.\w+$)", "", name, count=1)


class Offline(OutputPublisher):  # type: ignore[misc]
    """Serves the scripts that asv would fetch from CDNs."""

    name = "offline"

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        folder = Path(conf.html_dir)
        for path in _HERE.glob("vendor/*/*"):
            (copy := folder / path.relative_to(_HERE)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        for licence in (file for file in distribution("asv").files or () if file.name.startswith("LICENSE")):
            (folder / licence.name).write_bytes(licence.read_binary())
        local = {_plain_name(path.name): path.relative_to(folder) for path in folder.glob("vendor/*/*")}

        def localised(match: re.Match[str]) -> str:
            path = local.get(_plain_name(match[2]))
            return f'{match[1]}="{path}"' if path else match[0]

        _edit(folder / "index.html", lambda page: _REMOTE.sub(localised, page))


class ReleasePages(OutputPublisher):  # type: ignore[misc]
    """Shows versions and titles for hashes and ids, and leaves out what has no value to plot or would mislead."""

    name, order = "release-pages", -1

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        if not isinstance(repo, Releases):
            return
        for name in benchmarks.keys() - {graph.benchmark_name for _, graph in graphs if graph.get_data()}:
            del benchmarks[name]
        for name, details in benchmarks.items():
            details["pretty_name"] = details.get("reproducer", {}).get("title") or title(details, name)
        folder = Path(conf.html_dir)
        for name in ("releases.js", "releases.css"):
            shutil.copyfile(_HERE / name, folder / name)
        _edit(folder / "index.html", lambda page: page.replace("</head>", f"{_OUR_HEAD}</head>"))
        for name, old, new in SCRIPT_EDITS:
            _edit(folder / name, methodcaller("replace", old, new))
        # asv asks for the graph of every machine that is selected, and takes a missing one for an error.
        for params in {frozenset(graph.params.items()) for _, graph in graphs}:
            for path in (folder / f"{Graph.get_file_path(dict(params), name)}.json" for name in benchmarks):
                if not path.exists():
                    path.write_text("[]")


def _redraw_thumbnails(folder: Path, recorded: Recorded, revision: dict[str, int]) -> None:
    """asv averages whatever sizes and machines a release has, which makes steps of its own. One series cannot."""
    shown = sorted(recorded.series, key=lambda series: (series.paired, len(series.values)))
    for name, series in {series.details["name"]: series for series in shown}.items():
        points = [[revision[key], value] for key, value in series.values.items() if key in revision]
        (folder / f"{Graph.get_file_path({'summary': ''}, name)}.json").write_text(json.dumps(points))


class ReleaseSteps(OutputPublisher):  # type: ignore[misc]
    """Rewrites the regressions list with the history's slowdowns, each at the size that it has in its graph.

    asv's own list drops a regression once it is repaired, but people still run the releases that have it.
    """

    name = "release-steps"

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        if not isinstance(repo, Releases) or not revisions:
            return
        # The site has asv publish the history's values, and says where the history itself lies.
        table, folder = repo.table, Path(getattr(conf, "history_dir", conf.results_dir))
        recorded = read_recorded(Path.cwd(), table.name, folder)
        revision = {key: revisions[table.hash(key)] for key in table.versions if table.hash(key) in revisions}
        _redraw_thumbnails(Path(conf.html_dir), recorded, revision)
        hashes = {number: hash for hash, number in revisions.items()}
        configured, regressions, titles = _GraphDataFilter(conf, repo, revisions), [], []
        varying = [key for key, values in graphs.get_params().items() if len(values) > 1]
        for _, graph in graphs:
            if "summary" in graph.params or graph.benchmark_name not in benchmarks:
                continue
            details = benchmarks[graph.benchmark_name]
            for position, name, _, threshold in configured.get_graph_data(graph, details):
                start = configured._get_start_revision(graph, details, name)
                points = (
                    (number, value if position is None else value[position]) for number, value, _ in graph.get_data()
                )
                values = {number: value for number, value in points if value and number >= start}
                for series, link in (step for step in recorded.links() if step[0].name == name):
                    old, new = revision.get(link.before, -1), revision.get(link.after, -1)
                    is_listed = link.slower and (link.confirmed or link.unconfirmed) and {old, new} <= values.keys()
                    if is_listed and values[new] > values[old] * (1 + threshold):
                        shown = {key: graph.params[key] for key in varying if key in graph.params}
                        jumps = [(None if new == old + 1 else old, new, values[old], values[new])]
                        last, best = values[max(values)], min(values.values())
                        regressions.append([redact(name), f"{graph.path}.json", shown, position, last, best, jumps])
                        titles.append(redact(series.title) + ("" if link.confirmed else " (not confirmed)"))
        Regressions._save(conf, {"regressions": regressions, "titles": titles})
        Regressions._save_feed(conf, benchmarks, regressions, revisions, hashes)
