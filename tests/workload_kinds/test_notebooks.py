import ast
import json
import os
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from bisect_perf.errors import InputError
from bisect_perf.probe.gauges import batches
from bisect_perf.probe.shell import Shell
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.protocol import WorkloadSpec
from bisect_perf.workloads.source import Source
from one_process import OneProcess


@pytest.fixture
def load(tmp_path):
    def load(content, name="case.py", package=None):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_workload(WorkloadSpec(script=path, package=package), Cache()).source

    return load


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "%timeit no"}, *code]})


def run(script):
    """The script's variables, and what it asked to have timed."""
    timed = []

    def timeit(label, stmt, setup, outer, inner, **counts):
        timed.append((label, stmt, setup))
        exec(f"{setup}\n{stmt}", {**outer, **inner})
        return SimpleNamespace(average=1.5)

    names = {
        "__bisect_perf_timeit__": timeit,
        "__bisect_perf_time__": lambda label: nullcontext(timed.append(label)),
        "get_ipython": lambda: Shell(names, {}),
    }
    exec(compile(ast.parse(script.text, feature_version=(3, 8)), "case", "exec"), names)
    return names, timed


@pytest.mark.parametrize(
    ("source", "encoding"),
    [
        ("x = 1\r\n", "utf-8-sig"),
        ("# coding: latin-1\nx = 'é'\n", "latin-1"),
        ("type X = int\nx = (7\n%timeit)\ny = '''\n!ls\n'''\nz = 7 \\\n%x\n", "utf-8"),
    ],
)
def test_plain_python_is_unchanged(load, source, encoding):
    assert load(source.encode(encoding)) == Source(source, (), None, ())


@pytest.mark.parametrize(
    ("source", "timed"),
    [
        ("%timeit -n10 -r 3 -q abs(-1)", [("abs(-1)", "abs(-1)", "")]),
        ("%timeit 1\r\n%timeit 1", [("1", "1", ""), ("1 #2", "1", "")]),
        ("def f(n):\n    for _ in 'a':\n        %timeit n % 2\nf(3)", [("n % 2", "n % 2", "")]),
        ("%%timeit -n 1 a = 2\n# twice\nb = a\nb * 2", [("b = a", "# twice\nb = a\nb * 2", "a = 2")]),
        ("%time for i in 'ab': pass", ["for i in 'ab': pass"]),
        ("%%time\nx = 1\n# %%\n%time x", ["x = 1", "x"]),
    ],
)
def test_timing_magics(load, source, timed):
    script = load(source)
    assert script.text != source
    assert run(script)[1] == timed


def test_notebook_keeps_its_variables_and_strings(load):
    cells = ["%env FLAGS=--a=b", "from __future__ import annotations", "%%time\ns = '''a\n%b'''"]
    script = load(notebook(*cells, "t = %timeit -o s\nu = %time len(s)"), "case.ipynb")
    with mock.patch.dict(os.environ):
        names, _ = run(script)
        assert os.environ["FLAGS"] == "--a=b"
    assert (names["s"], names["t"].average, names["u"], script.notes) == ("a\n%b", 1.5, 4, ())


@pytest.mark.parametrize(
    ("cell", "warning"),
    [
        (
            "!pip install -q 'jax[cpu]>=0.4' -i https://me:secret@example.org a",
            "--with 'jax[cpu]>=0.4' --with a ",
        ),
        ("%conda install -c channel numpy=1.26", "Add --with numpy==1.26 instead"),
        ("%pip install -r needs.txt", "--with for each package"),
        ("%%bash\necho it's\npip install flax", "--with flax"),
        ("if True:\n    !nvidia-smi", "`!nvidia-smi` is not run"),
        ("%matplotlib inline", "`%matplotlib` is not run"),
        ("len?", "`len?` is not run"),
    ],
)
def test_other_magics_are_left_out_with_a_warning(load, cell, warning):
    script = load(notebook(cell, "done = True"), "case.ipynb")
    assert run(script)[0]["done"]
    assert [warning in str(note) for note in script.notes] == [True]
    assert "secret" not in repr(script)


def test_inline_metadata(load):
    script = load('# /// script\r\n# requires-python = ">=3.10"\r\n# dependencies = ["flax<1"]\r\n# ///\r\nimport flax')
    assert (script.requirements, script.requires_python) == (("flax<1",), ">=3.10")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("# /// script\n# dependencies = []\n", "case.py", "no closing"),
        ("# /// script\n# dependencies = [\n# ///\n", "case.py", "not valid TOML"),
        ("# /// script\n# dependencies = 'a'\n# ///\n", "case.py", "list of strings"),
        ("# /// script\n# dependencies = ['a b']\n# ///\n", "case.py", "invalid requirement"),
        ("x = 1".encode("utf-16"), "case.py", "cannot decode"),
        ("<html>", "case.ipynb", "not a notebook"),
        (notebook(), "case.ipynb", "no code"),
    ],
)
def test_wrong_files_are_refused(load, content, name, message):
    with pytest.raises(InputError, match=message):
        load(content, name)


@pytest.mark.parametrize(
    ("source", "warns"),
    [
        ("import time, jax\nt = time.time()\nf(jnp.asarray(x))  # no block_until_ready", True),
        ("from flax import linen\ntimeit.timeit(f)", True),
        ("import jax\n%time f(x)", True),
        ("import jax\nt = time.time()\nf(x).block_until_ready()", False),
        ("import jax\n%timeit f(x)", False),
        ("import numpy\nt = time.time()", False),
    ],
)
def test_jax_timed_without_waiting(load, source, warns):
    assert any("without waiting" in str(note) for note in load(source).notes) is warns


def test_an_install_never_advises_the_package_under_search(load):
    cells = notebook("%pip install JAX[cpu]==0.4.31 jaxlib", "pip install -q jax==0.4.31 flax")
    assert tuple(map(str, load(cells, "case.ipynb", "jax").notes)) == (
        "`%pip` is not run. The search chooses the version of jax and jaxlib.",
        "`%pip` is not run. Add --with flax instead. The search chooses the version of jax.",
    )


def test_code_that_is_left_out_is_no_benchmark(load):
    assert run(load(notebook("%time !wget data", "%%timeit\n!make", "%time pass"), "case.ipynb"))[1] == ["pass"]


def test_an_exported_notebook_is_timed_by_its_magics(load):
    assert run(load("get_ipython().run_line_magic('timeit', 'abs(1)')\n"))[1] == [("abs(1)", "abs(1)", "")]


AS_IN_JUPYTER = [
    "%matplotlib inline\n%load_ext autoreload\n%autoreload 2",
    "import asyncio, gc, os, pickle, demo\nfrom IPython.display import HTML, display\nfolder, n = 'out', 3",
    "task = asyncio.ensure_future(asyncio.sleep(0, 5))",
    "%time slept = await task",
    "assert slept == 5\nclass Own: pass\npickle.dumps(Own())\ndisplay(HTML('<b>'), n)",
    "%run beside.py 4 {n}\n%run other.ipynb\nassert (given, inherited) == (['4', '3'], 6)",
    "!mkdir $folder",
    "cd $folder",
    "here = %pwd\nassert os.path.basename(here) == 'out'\n%cd /no/such/folder",
    "%env SIZE={n * 2}-$n\nsize = %env SIZE\nassert size == os.environ['SIZE'] == '6-3'",
    "def echo(local):\n    lines = !echo $local {n}\n    return lines\nassert echo('a') == ['a 3']",
    "%%writefile helper.py\n# %%\ndef f():\n    return 1\n",
    "from helper import f\nassert f() == 1",
    "%%writefile -a helper.py\ndef f():\n    return 22\n",
    "assert f() == 22",
    "%%capture shown\nprint('took 5 s')",
    "assert shown.stdout == 'took 5 s\\n'\nls = 1",
    "ls",
    "timeit abs(n)",
    "items = [1, 2, 3, 4, 5, 6]\nt = %timeit -o -n2 -r3 items.pop()",
    "assert (items, t.loops, t.repeat, len(t.timings), t.best) == ([], 2, 3, 3, min(t.all_runs) / 2)",
    "%%timeit -n1 -r2 used = [1]\nused.pop()\nassert not gc.isenabled()",
    "assert gc.isenabled()\nget_ipython().run_line_magic('timeit', f'-n1 -r1 abs({n})')",
]


def test_what_runs_in_jupyter_runs_without_ipython(index):
    Path("beside.py").write_text("import sys\ngiven = sys.argv[1:]\nsys.exit(0)\n")
    Path("other.ipynb").write_text(notebook("inherited = n * 2"))
    Path("case.ipynb").write_text(notebook(*AS_IN_JUPYTER))
    measure = OneProcess(index, script=Path("case.ipynb"))
    samples = measure()
    assert [sample.reason for sample in samples if sample.reason] == []
    timed = ["%slept = await task", "%abs(n)", "%items.pop()", "%used.pop()", "%abs(3)"]
    labels = [sample.benchmark.removeprefix("case.ipynb: ") for sample in samples]
    assert [label for label in labels if label.startswith(("%", "printed"))] == timed
    assert tuple(map(str, measure.workload.notes)) == ("`%matplotlib` is not run.",)
    assert "beside.py" in measure.workload.files.used


@pytest.mark.parametrize("cell", ["%run fails.py", "!python fails.py"])
def test_a_program_that_fails_fails_the_notebook(index, cell):
    Path("fails.py").write_text("raise SystemExit(3)\n")
    Path("case.ipy").write_text(cell)
    (sample,) = OneProcess(index, script=Path("case.ipy"))()
    assert sample.error.endswith(("SystemExit: 3", "status 3:"))


@pytest.mark.parametrize(
    ("options", "collects"), [({}, False), ({"setup": "gc.enable()"}, True), ({"metric": "memory"}, True)]
)
def test_a_statement_collects_garbage_only_where_timeit_would(index, options, collects):
    samples = OneProcess(index, stmt=f"import gc; assert gc.isenabled() is {collects}", **options)()
    assert [sample.reason for sample in samples if sample.reason] == []


@pytest.mark.parametrize(
    ("counts", "turns", "taken"), [({}, 4, 32), ({"number": 1}, 1, 7), ({"repeat": 20}, 4, 20), ({"number": 64}, 64, 3)]
)
def test_the_counts_that_are_not_given_are_chosen(counts, turns, taken):
    assert batches(lambda turns: turns / 256, **counts) == (turns, [turns / 256] * taken)
