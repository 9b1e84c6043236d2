"""Writes this folder. Run it in a clone of the release, with that release installed: `python write.py OUT`."""

import os
import runpy
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import bisect_perf
from bisect_perf import cli
from bisect_perf.measure import executor

SCRIPT = """import random
from demo import work
print(work.shares(range(int(open("size.txt").read()))), "shares")
print(f"took {work.COST * random.uniform(0.98, 1.02):.4f} s")
"""
WORK = "import time, engine\nCOST = {0}\ndef shares(items):\n    time.sleep(COST / 100)\n    return len(items)\n"
COMMON = "--script cost.py --python 3.11 --max-memory 1 --cache-dir ../cache"
SEARCH = f"demo 1.0 1.3 {COMMON} --reduce --json ../report.json"
SWEEP = f"sweep demo 1.0..1.3 {COMMON} --rounds 2 --machine recorded --bisect --root ../root --json ../sweep.json"


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(clone: Path, out: Path, folder: Path) -> None:
    write_wheel = runpy.run_path(str(clone / "tests/data/backend.py"))["write_wheel"]
    (wheels := folder / "work/wheels").mkdir(parents=True)
    write_wheel(wheels, "engine", "1.0", {"engine.py": ""})
    for version, cost in {"1.0": 1, "1.1": 1, "1.2": 4, "1.3": 4}.items():
        write_wheel(wheels, "demo", version, {"demo/__init__.py": "", "demo/work.py": WORK.format(cost)}, ["engine"])
    (folder / "work/cost.py").write_text(SCRIPT)
    (folder / "work/size.txt").write_text("30")

    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_", "OPENBLAS_", "OMP_"))]:
        del os.environ[name]
    os.environ.update(PIP_CONFIG_FILE=os.devnull, UV_NO_CONFIG="1", PIP_NO_INDEX="1", PIP_FIND_LINKS="wheels")
    executor.this_machine = lambda device: "recorded"
    os.chdir(folder / "work")
    assert cli.run(SEARCH.split()) == cli.run(SWEEP.split()) == 0
    assert cli.run(["findings", "demo-1.2", "--accept", "It is worth it.", "--root", "../root"]) == 0
    bisect_perf.read_history("demo", folder / "root").to_csv(out / "history.csv", index=False)
    for name in ("report.json", "sweep.json"):
        shutil.copy(folder / name, out)
    for kind in ("environments", "tools", "uv", "locks", "scratch", "virtualenv", "reports"):
        shutil.rmtree(folder / "cache/v1" / kind)
    with tarfile.open(out / "stored.tar.gz", "w:gz") as archive:
        for name in ("work", "cache", "root"):
            archive.add(folder / name, name, filter=anonymous)


with tempfile.TemporaryDirectory() as scratch:
    main(Path.cwd(), Path(sys.argv[1]).resolve(), Path(scratch))
