"""Building the site's folder."""

import math
import re
import shutil
import tempfile
from collections import defaultdict
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from urllib.parse import quote

from asv import util
from asv.commands.publish import Publish
from asv.config import Config
from asv.machine import Machine
from asv.results import Results
from asv.runner import BenchmarkResult
from asv.util import UserError

from bisect_perf.errors import InputError
from bisect_perf.profiles import profile
from bisect_perf.report.progress import Progress
from bisect_perf.tracking.asv_repo import PREFIX, Releases
from bisect_perf.tracking.configs import config_of
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.recorded import Recorded, histories, read_recorded
from bisect_perf.tracking.results import ENVIRONMENT, PYTHON, asv_date, results_folder
from bisect_perf.tracking.series import Series
from bisect_perf.tracking.site.pages import write_pages
from bisect_perf.tracking.site.publishers import patch_publish
from bisect_perf.tracking.table import tabulate, tabulate_values, to_csv
from bisect_perf.workloads.catalogue import full_names

_MARK, _FORMAT = ".bisect-perf-site", 1


def _recorded(root: Path) -> list[Recorded]:
    found = [recorded for name in histories(root) if (recorded := read_recorded(root, name)).records]
    if not found:
        raise InputError(f"{root / 'results'} holds no results.", "Run `bisect-perf sweep PACKAGE`, or give --root.")
    return found


def _write_values(root: Path, recorded: Recorded, folder: Path) -> None:
    """The values of the site's own pages, as results for asv. A machine is named by its hardware."""
    table, stored = recorded.table, results_folder(root, recorded.table.name)
    by_machine: dict[str, dict[str, Series]] = defaultdict(dict)
    for series in recorded.series:
        name = recorded.hardware(series) + ("" if series.paired else ", rough values")
        by_machine[re.sub(r"[^\w ,.@-]", " ", name)][series.name] = series
    for machine, own in by_machine.items():
        util.write_json(str(folder / machine / "machine.json"), {"machine": machine}, Machine.api_version)
        for key in table.versions:
            results = Results(
                {"machine": machine}, {}, table.hash(key), asv_date(table.entry(key).day), PYTHON, ENVIRONMENT, {}
            )
            for details in {
                series.details["name"]: series.details for series in own.values() if key in series.values
            }.values():
                values = [
                    own[name].values.get(key, math.nan) if name in own else math.nan for name in full_names(details)
                ]
                blank = [None] * len(values)
                results.add_result(details, BenchmarkResult(values, blank, blank, 0, "", None))
            if any(key in series.values for series in own.values()):
                results.save(str(folder))
    shutil.copy(stored / "benchmarks.json", folder)


def _publish(root: Path, table: LockTable, results: Path, folder: Path) -> None:
    """Do what `asv publish --no-pull` does, with the history's config if `root` has one."""
    package = table.package
    patch_publish()
    try:
        with chdir(root), redirect_stdout(StringIO()):
            path = config_of(Path(), table)
            default = {"project": package, "project_url": profile(package).repository or "#", "repo": "."}
            conf = Config.load(str(path)) if path else Config.from_json(default)
            conf.repo, conf.branches = PREFIX + table.name, [None]
            conf.dvcs = Releases.dvcs
            conf.results_dir, conf.html_dir = str(results), str(folder)
            conf.show_commit_url = f"../upgrade.html?package={quote(table.name)}&to="
            conf.history_dir = results_folder(Path(), table.name)
            Publish.run(conf, pull=False)
    except UserError as error:
        raise InputError(f"asv cannot publish {package}: {error}", "Restore that file from git.") from None


def build_site(root: Path, out: Path, progress: Progress) -> Path:
    """Build the site in `out`, and return its front page. Entries of `out` that the site lacks are left alone."""
    if out.exists() and not (out / _MARK).exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        raise InputError(f"{out} holds files, and is not a site that bisect-perf built.", "Give a new folder to --out.")
    recorded = _recorded(root)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".staging-") as name:
        staging = Path(name).resolve()
        for each in recorded:
            progress.stage(f"publishing {each.table.name}")
            with tempfile.TemporaryDirectory() as results:
                _write_values(root, each, Path(results))
                _publish(root, each.table, Path(results), staging / each.table.name)
            (staging / each.table.name / "values.csv").write_text(to_csv(tabulate_values(each)), "utf-8")
            (staging / each.table.name / "history.csv").write_text(to_csv(tabulate(each.records)), "utf-8")
        progress.stage("drawing the pages")
        write_pages(root, recorded, staging)
        (out / _MARK).write_text(f"{_FORMAT}\n")
        for path in list(staging.iterdir()):
            if (out / path.name).is_dir():
                shutil.rmtree(out / path.name)
            path.replace(out / path.name)
    return out / "index.html"
