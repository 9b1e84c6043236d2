"""Later points with a step undone."""

import pytest

from bisect_perf.errors import BuildError
from bisect_perf.lines.undoing import Undoer
from bisect_perf.model import Point, Revision, pinned
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_toolchain
from bisect_perf.search.requests import Undoing, Without


def locked(**versions):
    return Point("3.11", pinned(versions))


def test_a_pin_goes_back_only_where_the_later_point_has_that_very_version():
    undoer, step = Undoer(None, None, None), (locked(a="1", b="1"), locked(a="2", b="1"))
    undone = undoer.without(Without(step, locked(a="2", b="2")))
    assert (undone.pins, undone in undoer.made_up) == (locked(a="1", b="2").pins, True)
    assert undoer.without(Without(step, locked(a="3", b="2"))) is None


def test_an_undo_holds_until_a_release_edits_what_it_takes_back(index):
    texts = [("1", "x", "0"), ("2", "y", "0"), ("2", "y", "1"), ("2", "z", "1"), ("2", "z", "2")]
    for number, (size, table, other) in enumerate(texts):
        index.publish("demo", f"1.{number}", {"demo/__init__.py": f"A = {size}\nB = {other}\n", "demo/table": table})
    points = tuple(Point("3.11", revision=Revision("demo", f"1.{number}")) for number in range(len(texts)))
    tools = open_toolchain(Options())
    undoer = Undoer(tools.wheels, tools.packages, None)

    def undone(point):
        return tools.wheels.of(undoer.without(Without(points[:2], point)).revision, "3.11")

    assert undone(points[2]).edits == {"demo/__init__.py": b"A = 1\nB = 1\n", "demo/table": b"x"}
    with pytest.raises(BuildError, match="does not apply"):
        undone(points[3])
    assert list(undoer.editing(Undoing(points[:2], points[1:]))) == [1, 2]
