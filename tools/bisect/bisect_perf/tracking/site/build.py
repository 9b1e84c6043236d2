"""Building the site's folder."""

import shutil
import tempfile
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path

from asv.commands.publish import Publish
from asv.config import Config
from asv.util import UserError

from bisect_perf.errors import InputError
from bisect_perf.profiles import profile
from bisect_perf.report.progress import Progress
from bisect_perf.tracking.asv_repo import PREFIX, Releases
from bisect_perf.tracking.configs import config_of
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.recorded import Recorded, histories, read_recorded
from bisect_perf.tracking.results import results_folder
from bisect_perf.tracking.site.pages import write_pages
from bisect_perf.tracking.site.publishers import patch_publish
from bisect_perf.tracking.table import tabulate, to_csv

_MARK, _FORMAT = ".bisect-perf-site", 1


def _recorded(root: Path) -> list[Recorded]:
    found = [recorded for name in histories(root) if (recorded := read_recorded(root, name)).records]
    if not found:
        raise InputError(f"{root / 'results'} holds no results.", "Run `bisect-perf sweep PACKAGE`, or give --root.")
    return found


def _publish(root: Path, table: LockTable, folder: Path) -> None:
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
            conf.results_dir, conf.html_dir = str(results_folder(Path(), table.name)), str(folder)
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
            _publish(root, each.table, staging / each.table.name)
            (staging / each.table.name / "history.csv").write_text(to_csv(tabulate(each.records)), "utf-8")
        progress.stage("drawing the pages")
        write_pages(root, recorded, staging)
        (out / _MARK).write_text(f"{_FORMAT}\n")
        for path in list(staging.iterdir()):
            if (out / path.name).is_dir():
                shutil.rmtree(out / path.name)
            path.replace(out / path.name)
    return out / "index.html"
