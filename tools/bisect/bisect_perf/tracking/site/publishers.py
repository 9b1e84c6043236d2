"""What `asv publish` does in addition once the plugin is loaded."""

import re
import shutil
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from asv.plugins.regressions import Regressions, _GraphDataFilter
from asv.publishing import OutputPublisher

from bisect_perf.tracking.asv_repo import Releases
from bisect_perf.tracking.lock_table import release_hash
from bisect_perf.tracking.records import by_series, clear_steps, read_records

_HERE = Path(__file__).parent
# asv's graph reads the range to highlight from its address with the first pattern. Versions need the second.
_HASH_RANGE, _VERSION_RANGE = "([a-z0-9]+)-([a-z0-9]+)", "([^-]+)-([^-]+)"
_REMOTE = re.compile(r'(src|href)="https://[^"]*/([\w.-]+)" integrity="[^"]*" crossorigin="[^"]*"')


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
    """Shows versions in place of hashes, and leaves out the benchmarks that have no value to plot."""

    name, order = "release-pages", -1

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        if not isinstance(repo, Releases):
            return
        for name in benchmarks.keys() - {graph.benchmark_name for _, graph in graphs if graph.get_data()}:
            del benchmarks[name]
        folder = Path(conf.html_dir)
        shutil.copyfile(_HERE / "releases.js", folder / "releases.js")
        _edit(folder / "index.html", lambda page: page.replace("</head>", '<script src="releases.js"></script></head>'))
        _edit(folder / "graphdisplay.js", lambda code: code.replace(_HASH_RANGE, _VERSION_RANGE))


class ReleaseSteps(OutputPublisher):  # type: ignore[misc]
    """Rewrites the regressions list of a package's releases with the steps that stand clear of noise.

    asv's own list drops a regression once it is repaired, but people still run the releases that have it.
    """

    name = "release-steps"

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        if not isinstance(repo, Releases) or not revisions:
            return
        series = by_series(read_records(Path(conf.results_dir), repo.table))
        revision = {version: revisions.get(release_hash(repo.package, version)) for version in repo.table.versions}
        hashes = {number: hash for hash, number in revisions.items()}
        configured, regressions = _GraphDataFilter(conf, repo, revisions), []
        varying = [key for key, values in graphs.get_params().items() if len(values) > 1]
        for _, graph in graphs:
            if "summary" in graph.params or graph.benchmark_name not in benchmarks:
                continue
            details = benchmarks[graph.benchmark_name]
            for position, name, _, threshold in configured.get_graph_data(graph, details):
                start = configured._get_start_revision(graph, details, name)
                records = series.get((graph.params["machine"], name), [])
                records = [r for r in records if (at := revision[r.version]) in graph.data_points and at >= start]
                jumps = []
                for step in (step for step in clear_steps(records) if step.ratio > 1 + threshold):
                    old, new = revision[step.before.version], revision[step.after.version]
                    adjacent = len(repo.get_hashes_from_range(repo.get_range_spec(hashes[old], hashes[new]))) == 1
                    jumps.append((None if adjacent else old, new, step.before.value, step.after.value))
                if jumps:
                    shown = {key: graph.params[key] for key in varying if key in graph.params}
                    last, best = records[-1].value, min(record.value for record in records)
                    regressions.append([name, f"{graph.path}.json", shown, position, last, best, jumps])
        Regressions._save(conf, {"regressions": regressions})
        Regressions._save_feed(conf, benchmarks, regressions, revisions, hashes)
