import ast
import json
import os
from contextlib import nullcontext
from types import SimpleNamespace
from unittest import mock

import pytest

from bisect_perf.errors import InputError
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.protocol import WorkloadSpec
from bisect_perf.workloads.source import Source


@pytest.fixture
def load(tmp_path):
    def load(content, name="case.py"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_workload(WorkloadSpec(script=path), Cache()).source

    return load


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "%timeit no"}, *code]})


def run(script):
    """The script's variables, and what it asked to have timed."""
    timed = []

    def timeit(label, stmt, setup, outer, inner):
        timed.append((label, stmt, setup))
        exec(f"{setup}\n{stmt}", {**outer, **inner})
        return SimpleNamespace(average=1.5)

    names = {
        "__bisect_perf_timeit__": timeit,
        "__bisect_perf_time__": lambda label: nullcontext(timed.append(label)),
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
    assert [warning in text for text in script.notes] == [True]
    assert "secret" not in repr(script)


def test_inline_metadata(load):
    script = load('# /// script\r\n# requires-python = ">=3.10"\r\n# dependencies = ["flax<1"]\r\n# ///\r\n')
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
    assert any("without waiting" in text for text in load(source).notes) is warns
