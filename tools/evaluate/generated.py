"""Generated git histories to search."""

import random
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests" / "support"))
from projects import Project, printing

__all__ = ["SCRIPT", "SUITE", "Project", "commented_history", "history", "long_history", "printing"]

WORK = "import demo\n\ndef work():\n    return sum(i * i for i in range(int(400_000 * demo.COST)))\n"
LOOP = """def work():
    table = {{}}
    for i in range({}):
        table[str(i % 997)] = table.get(str(i % 991), 0) + i
"""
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


def commented_history(folder: Path, commits: int, steps: Mapping[int, float], seed: int = 0) -> list[str]:
    """As `history`, but the commits outside `steps` only add a comment, of any length, to the code that runs."""
    project, rng, comments, size = Project(folder), random.Random(seed), "", 20_000
    made = []
    for i in range(commits + 1):
        comments, size = f"{comments}# {rng.randbytes(rng.randint(1, 200)).hex()}\n", round(size * steps.get(i, 1))
        (project.root / "demo/work.py").write_text(comments + LOOP.format(size))
        project.git("add", "--all")
        project.git("commit", "--quiet", "-m", f"Change {i}")
        made.append(project.git("rev-parse", "HEAD"))
    return made


def long_history(folder: Path, commits: int, culprit: int) -> tuple[str, str]:
    """The first commit, and the one that triples the declared cost. Every commit changes code."""
    project, stream = Project(folder), []
    for i in range(1, commits + 1):
        code = f"FACTOR = {3 if i >= culprit else 1}  # {i}\n"
        stream.append(
            f"commit refs/heads/main\ncommitter Test <test@example.org> {1_700_000_000 + i} +0000\ndata 1\nx\n"
        )
        stream.append(f"from {project.first}\n" if i == 1 else "")
        stream.append(f"M 100644 inline demo/changing.py\ndata {len(code)}\n{code}\n")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(stream), text=True, check=True)
    return project.first, project.git("rev-parse", f"HEAD~{commits - culprit}")
