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
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.records import Record, read_records
from bisect_perf.tracking.results import results_folder
from bisect_perf.tracking.site import publishers  # noqa: F401  (asv finds them among the subclasses of its own)
from bisect_perf.tracking.site.front import write_front_page
from bisect_perf.tracking.table import tabulate, to_csv

_MARK, _FORMAT = ".bisect-perf-site", 1


def _recorded(root: Path) -> dict[str, list[Record]]:
    packages = sorted(path.parent.name for path in root.glob("results/*/benchmarks.json"))
    found = {name: list(read_records(results_folder(root, name), LockTable(root, name))) for name in packages}
    if not any(found.values()):
        raise InputError(f"{root / 'results'} holds no results.", "Run `bisect-perf sweep PACKAGE`, or give --root.")
    return {name: records for name, records in found.items() if records}


def _publish(root: Path, package: str, folder: Path) -> None:
    """Do what `asv publish --no-pull` does, with the package's config if `root` has one."""
    try:
        with chdir(root), redirect_stdout(StringIO()):
            configs = (Config.load(str(path)) for path in sorted(Path().glob("asv*.conf.json")))
            conf = next((conf for conf in configs if conf.repo == PREFIX + package), None) or Config.from_json(
                {"project": package, "project_url": profile(package).repository or "#", "repo": PREFIX + package}
            )
            conf.dvcs = Releases.dvcs
            conf.results_dir, conf.html_dir = str(results_folder(Path(), package)), str(folder)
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
        for package, records in recorded.items():
            progress.stage(f"publishing {package}")
            _publish(root, package, staging / package)
            (staging / package / "history.csv").write_text(to_csv(tabulate(records)), "utf-8")
        progress.stage("drawing the front page")
        write_front_page(root, recorded, staging)
        (out / _MARK).write_text(f"{_FORMAT}\n")
        for path in list(staging.iterdir()):
            if (out / path.name).is_dir():
                shutil.rmtree(out / path.name)
            path.replace(out / path.name)
    return out / "index.html"
