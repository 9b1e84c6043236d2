"""Writes this folder. Run it in a clone of the release, with that release installed: `python write.py OUT`."""

import json
import os
import runpy
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from bisect_perf.cache import Cache

import bisect_perf
from bisect_perf import cli
from bisect_perf.measure import catalogue, executor

SCRIPT = """import random
from demo import work
work.shares(range(30))
print(f"took {work.COST * random.uniform(0.98, 1.02):.4f} s")
"""
WORK = "import time, engine\nCOST = {0}\ndef shares(items):\n    time.sleep(COST / 100)\n"
SEARCH = "demo 1.0 1.3 --script cost.py --python 3.11 --max-memory 1 --cache-dir ../cache --json ../report.json"


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(clone: Path, out: Path, folder: Path) -> None:
    write_wheel = runpy.run_path(str(clone / "tests/data/backend.py"))["write_wheel"]
    (wheels := folder / "work/wheels").mkdir(parents=True)
    write_wheel(wheels, "engine", "1.0", {"engine.py": ""})
    for version, cost in {"1.0": 1, "1.1": 1, "1.2": 4, "1.3": 4, "1.4": 1}.items():
        write_wheel(wheels, "demo", version, {"demo/__init__.py": "", "demo/work.py": WORK.format(cost)}, ["engine"])
    (folder / "work/cost.py").write_text(SCRIPT)

    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_", "OPENBLAS_", "OMP_"))]:
        del os.environ[name]
    os.environ.update(PIP_CONFIG_FILE=os.devnull, UV_NO_CONFIG="1", PIP_NO_INDEX="1", PIP_FIND_LINKS="wheels")
    executor.this_machine = lambda device: "recorded"
    os.chdir(folder / "work")
    assert cli.run(SEARCH.split()) == 0
    shutil.copy(folder / "report.json", out)
    for kind in ("environments", "tools", "uv", "locks", "scratch"):
        shutil.rmtree(folder / "cache/v1" / kind)
    with tarfile.open(out / "search.tar.gz", "w:gz") as archive:
        for name in ("work", "cache"):
            archive.add(folder / name, name, filter=anonymous)

    with tarfile.open(out / "tracked.tar.gz", "w:gz") as archive:
        for name in ("results/dm-haiku", "envs/dm-haiku/locks.json", "envs/e3nn-jax/chart.toml"):
            archive.add(clone / name, name, filter=anonymous)
    bisect_perf.read_history("dm-haiku", clone).to_csv(out / "history.csv", index=False)
    described = catalogue.describe(Cache(folder / "other"))
    rows = (f"{json.dumps(each['name'])}: {json.dumps([each['version'], *each['params']])}" for each in described)
    (out / "benchmarks.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


with tempfile.TemporaryDirectory() as scratch:
    main(Path.cwd(), Path(sys.argv[1]).resolve(), Path(scratch))
