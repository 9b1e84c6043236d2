"""Failures that a reproducer survives."""

from pathlib import Path

import pytest

BROKEN = "def work():\n    raise ValueError('broken')\n"
FORKING = "import multiprocessing\nforking = multiprocessing.get_context('fork')\n"


@pytest.mark.parametrize(
    ("script", "what", "certain"),
    [
        ("import threading\nthreading.Thread(target=demo.work).start()", "ValueError, in a traceback", True),
        ("try:\n    demo.work()\nexcept ValueError:\n    pass", "ValueError, caught at use.py:4", False),
        ("try:\n    demo.absent()\nexcept Exception:\n    pass", "AttributeError, caught at use.py:4", True),
        (
            "import contextlib\nwith contextlib.suppress(Exception):\n    demo.work()",
            "ValueError, caught at use.py",
            True,
        ),
        ("import helper", "ValueError, caught at helper.py:4", True),
        (
            "import concurrent.futures as f\nwith f.ThreadPoolExecutor() as p:\n    p.submit(demo.work)",
            "ValueError in a pool",
            False,
        ),
        (
            f"{FORKING}with forking.Pool(1) as pool:\n    pool.apply_async(demo.work).wait()",
            "ValueError in a pool",
            False,
        ),
        (
            "import subprocess\nsubprocess.run('python -c \"import demo; demo.work()\" 2>&-', shell=True)",
            "exit status 1",
            True,
        ),
        ("import os\nos.system('exit 4')", "exit status 4 in a child", True),
    ],
    ids=["thread", "caught", "catch-all", "suppressed", "helper", "future", "pool", "child", "shell"],
)
def test_a_failure_is_seen_wherever_it_was_swallowed(process, script, what, certain):
    Path("helper.py").write_text("import demo\ntry:\n    demo.work()\nexcept:\n    pass\n")
    (failure,) = process(f"import demo\n{script}\n", BROKEN)["wall"].swallowed
    assert (failure.what[: len(what)], failure.certain) == (what, certain)


def test_probing_and_the_packages_own_handling_are_no_failures(process):
    demo = "import os\nos.system('exit 1')\n"
    demo += "def work():\n    try:\n        int('x')\n    except ValueError:\n        pass\n"
    script = (
        f"import demo\ndemo.work()\n{FORKING}"
        "import concurrent.futures\nconcurrent.futures.Future().set_exception(EOFError())\n"
        "with forking.Pool(1) as pool:\n    pool.apply(demo.work)\n"
        "try:\n    from demo import new_name\nexcept Exception:\n    pass\n"
        "try:\n    demo.new_name\nexcept AttributeError:\n    pass\n"
    )
    assert process(script, demo)["wall"].swallowed == ()
