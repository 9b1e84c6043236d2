"""Generated git histories whose costs are real work."""

import random
import sys
from collections.abc import Mapping
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from projects import Project

WORK = "import demo\n\ndef work():\n    return sum(i * i for i in range(int(400_000 * demo.COST)))\n"
SCRIPT = (
    "import time\nfrom demo.work import work\n"
    "start = time.perf_counter()\nwork()\nprint('took', time.perf_counter() - start, 's')\n"
)
SUITE = "def time_work():\n    from demo.work import work\n    work()\n"


def history(folder: Path, commits: int, steps: Mapping[int, float], seed: int = 0) -> list[str]:
    """The commits, from the good end on. Commit `i` multiplies the work by `steps[i]`; every one changes code."""
    project, rng = Project(folder), random.Random(seed)
    start = project.commit(f"Add the work ({rng.random()})", files={"demo/work.py": WORK})
    return [start, *(project.commit(factor=steps.get(i, 1)) for i in range(1, commits + 1))]
