"""How often is a patch exactly the guilty changes? Real searches of generated commits that each edit 40 functions.

Every function runs, and keeps its result. The commit makes the work about three times as slow, in one of four ways:

- one: a single function does needless work.
- either: two functions each turn a cache off, so both changes must be undone. The time goes to unchanged code.
- coupled: a function returns a costly extra value, which its caller now passes over. Neither change runs alone.
- both: two functions each turn one of two caches off, which costs time only together. Undoing either is the cure.
"""

import argparse
import ast
import random
import subprocess
import tempfile
import time
from pathlib import Path

from generated import Project

import bisect_perf

KINDS = ("one", "either", "coupled", "both")
FUNCTIONS = 40
START = """CACHES = {"near": True, "far": True}


def table():
    turns = 1 if CACHES["near"] or CACHES["far"] else 800_000
    return sum(i * i for i in range(turns)) * 0 + 7
"""
PLAIN = "def f{n}(x):\n    total = 0\n    for i in range(6000):\n        total += i * x % {m}\n    return total\n"
INNOCENT = (
    ("total += i * x", "total += x * i"),
    ("range(6000)", "range(0, 6000)"),
    ("    total = 0\n", "    total = 0\n    x = int(x)\n"),
    ("return total", "return total + 0"),
)
SCRIPT = """import time
from demo import work

start = time.perf_counter()
result = work.everything()
print(f"took {time.perf_counter() - start:.5f} s")
print(result)
"""


def sources(kind: str, chance: random.Random) -> tuple[str, str, list[set[str]]]:
    """The module before and after the commit, and each set of functions that an exact patch may touch."""
    a, b = sorted(chance.sample(range(FUNCTIONS), 2))
    old = [PLAIN.format(n=n, m=n + 3) for n in range(FUNCTIONS)]
    if kind == "coupled":
        old[b] = old[b].replace("return total", f"return total + f{a}(x)")
    new = [text.replace(*chance.choice(INNOCENT)) for text in old]

    def add(n: int, statement: str) -> None:
        new[n] = old[n].replace("    return", f"    {statement}\n    return")

    if kind == "one":
        add(a, "sum(i * i for i in range(800_000))")
    elif kind == "coupled":
        new[a] = old[a].replace("return total", "return [sum(i * i for i in range(800_000)), total]")
        new[b] = old[b].replace(f"f{a}(x)", f"f{a}(x)[1]")
    else:
        for n, cache in ((a, "near"), (b, "far")):
            add(n, "CACHES.update(near=False, far=False)" if kind == "either" else f"CACHES[{cache!r}] = False")
    called = ", ".join(f"f{n}(3)" for n in range(FUNCTIONS) if n != a or kind != "coupled")
    calls = f"def everything():\n    return [{called}, table()]\n"
    before, after = ("\n\n".join([START, *texts, calls]) for texts in (old, new))
    exact = {"one": [{a}], "both": [{a}, {b}]}.get(kind, [{a, b}])
    return before, after, [{f"f{n}" for n in each} for each in exact]


def differing(one: str, other: str) -> set[str]:
    old, new = ({getattr(n, "name", ""): ast.dump(n) for n in ast.parse(text).body} for text in (one, other))
    return {name for name in old if old[name] != new[name]}


def trial(folder: Path, seed: int) -> str:
    kind = KINDS[seed % len(KINDS)]
    before, after, exact = sources(kind, random.Random(seed))
    project, module = Project(folder / "demo"), folder / "demo/demo/work.py"
    good = project.commit(files={"demo/work.py": before})
    module.write_text(after)
    project.git("commit", "--all", "-m", "Edit everything")
    (script := folder / "use.py").write_text(SCRIPT)
    started = time.monotonic()
    options = bisect_perf.Options(script=script, reduce=True, explain=False, cache_dir=folder.parent / "cache")
    found = [c.reduction for c in bisect_perf.find(str(project.folder), good, "HEAD", options).culprits if c.reduction]
    touched = set()
    if found:
        subprocess.run(["git", "apply"], input=found[0].patch, text=True, cwd=project.folder, check=True)
        touched = differing(after, module.read_text())
    is_exact = touched in exact and not touched & differing(before, module.read_text())
    result = "exact" if is_exact else "none" if not found else "larger" if any(e <= touched for e in exact) else "wrong"
    size = f"{found[0].changes} of {found[0].of}, {found[0].ratio:.2f}×" if found else ""
    print(f"{seed:2} {kind:8} {result:7} {size:16} {time.monotonic() - started:3.0f} s", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--commits", type=int, default=20)
    with tempfile.TemporaryDirectory() as folder:
        results = [trial(Path(folder, str(seed)), seed) for seed in range(parser.parse_args().commits)]
    print(", ".join(f"{results.count(each)} {each}" for each in ("exact", "larger", "none", "wrong")))


if __name__ == "__main__":
    main()
