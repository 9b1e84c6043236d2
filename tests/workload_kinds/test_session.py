"""Pasted sessions and Markdown."""

from pathlib import Path

import pytest

from bisect_perf.errors import InputError
from bisect_perf.report.notes import Doubt
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.protocol import WorkloadSpec
from bisect_perf.workloads.script import Script

PYTHON = """\
Python 3.11.7 (main) on linux
>>> import demo, timeit
>>> def work():
...     for _ in range(2):
...         demo.note("a")
...
>>> wrok()
Traceback (most recent call last):
NameError: name 'wrok' is not defined
>>> work()
>>> timeit.timeit(work, number=1)
0.25
>>> exit()
"""
IPYTHON = """\
In [1]: import demo

In [2]: def work():
   ...:     demo.note("a")
   ...:

In [3]: %timeit -n1 -r1 work()
12 ms ± 1 ms per loop (mean ± std. dev. of 7 runs, 100 loops each)

In [4]: %%time
    ...: work()
    ...: work()
Wall time: 3 s
Out[4]: 7
"""
MARKDOWN = """\
It got slow after `pip install -U demo`:

```console
$ pip install demo
```

1. First:

   ```python
   import demo
   ```

> ~~~
> %time demo.note("a")
> ~~~

```
CPU times: user 3 s
```
"""
DEMO = "def note(text): assert text.startswith('a')"


@pytest.mark.parametrize(
    ("name", "text", "measures"),
    [
        ("paste.py", PYTHON, ["%timeit.timeit(work, number=1)"]),
        ("session", "\ufeff" + IPYTHON.replace("\n", "\r\n").replace("  ", "\xa0 "), ["%work()", "%work() #2"]),
        ("issue.txt", MARKDOWN, ['%demo.note("a")']),
        ("issue.md", f"Look:\n```ipython\n{IPYTHON}```\n", ["%work()", "%work() #2"]),
    ],
)
def test_what_was_typed_runs_and_what_was_timed_is_measured(process, name, text, measures):
    assert [measure for measure in process(text, DEMO, name) if measure.startswith("%")] == measures


def opened(text, name="paste.txt", **options):
    Path(name).write_text(text)
    return open_workload(WorkloadSpec(script=Path(name), **options), None)


def test_a_session_that_times_nothing_asks_for_one_flag():
    text = ">>> import demo\n>>> demo.work()\n3\n"
    with pytest.raises(InputError, match=r"(?s)unclear.*demo\.work\(\)") as raised:
        opened(text)
    assert "--metric wall" in raised.value.hint
    assert "demo.work()" in opened(text, metric="wall").source.text


def test_markdown_with_only_a_shell_block_points_to_commands():
    with pytest.raises(InputError, match="only bash blocks"):
        opened("```bash\ntool x\n```\n", "issue.md")


def test_a_script_with_a_doctest_stays_a_script():
    assert type(opened('"""\n>>> 1\n1\n```\nx = 1\n```\n"""\nprint(2)\n', "use.py")) is Script


def test_a_terminals_colours_are_no_part_of_the_session(tmp_path):
    (path := tmp_path / "log").write_text(IPYTHON.replace("In [", "\x1b[32mIn [").replace("]: ", "]: \x1b[0m"))
    session = open_workload(WorkloadSpec(package="demo", script=path), Cache(tmp_path / "cache"))
    assert session.cells(path)[::2] == ["import demo", "%timeit -n1 -r1 work()"]


def test_a_cell_from_jupyter_runs_whole(process):
    session = "In [1]: import demo\n        size = 3\n\nIn [2]: %time assert size == 3\n"
    assert all(sample.value for sample in process(session, name="paste.txt").values())


def test_code_that_is_taken_for_output_forbids_no_change():
    text = "In [1]: import demo\nsize = 3\n\nIn [2]: %timeit demo.work()\n"
    (note,) = opened(text).notes
    assert isinstance(note, Doubt) and "`size = 3` is taken for output" in str(note)
