"""Cutting a change into edits, joining those that need each other, and writing them as a patch."""

import ast
import random
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

from bisect_perf.history.diffs.edits import hunks_between
from bisect_perf.history.diffs.patch import carried, changed_lines, diff, patched
from bisect_perf.reduce.names import Names


def lines(text):
    return tuple(dedent(text).splitlines(keepends=True))


def generated_block(chance, depth=0):
    block = []
    for _ in range(chance.randint(1, 4)):
        n = chance.randrange(5)
        heads = chance.choice(
            [
                [f"def f{n}(x):"],
                [f"class C{n}:"],
                [f"for i{n} in x:"],
                [f"if x{n}:", "elif y:", "else:"][: n % 3 + 1],
                ["try:", f"except E{n}:", "finally:"],
            ]
        )
        if depth < 3 and chance.random() < 0.4:
            block.append([(head, generated_block(chance, depth + 1)) for head in heads])
        else:
            block.append(chance.choice([f"x{n} = {n}", f"g({n},\n  1)", f"# Note.\ny = {n}", f"\nz{n} += 1"]))
    return block


def mutated(block, chance):
    result = []
    for each in block:
        if isinstance(each, list):
            each = [
                (head.replace("x", chance.choice("xxxw"), 1) if "except" not in head else head, mutated(body, chance))
                for head, body in each
            ]
        result += chance.choices(
            [[each], [], [each, *generated_block(chance, 2)], generated_block(chance, 2)], [7, 1, 1, 1]
        )[0]
    return result or ["pass"]


def written(block, indent=""):
    for each in block:
        for head, body in each if isinstance(each, list) else [(each, [])]:
            yield from (f"{indent}{line}\n" if line else "\n" for line in head.split("\n"))
            yield from written(body, indent + "    ")


def test_undoing_every_hunk_gives_the_earlier_program_and_most_are_valid_alone():
    valid = []
    for seed in range(80):
        chance = random.Random(seed)
        block = generated_block(chance)
        old, new = ({"m.py": tuple(written(each))} for each in (block, mutated(block, chance)))
        hunks = hunks_between(old, new)
        undone = {**new, **patched(new, hunks)}["m.py"]
        assert ast.dump(ast.parse("".join(undone))) == ast.dump(ast.parse("".join(old["m.py"]))), seed
        for edit in (each for hunk in hunks for each in (hunk, *hunk.descendants())):
            try:
                valid.append(bool(ast.parse("".join(patched(new, [edit])["m.py"]))))
            except SyntaxError:  # It leaves a block empty.
                valid.append(False)
    assert len(valid) > 200
    assert sum(valid) > 0.9 * len(valid)


def test_comments_layout_and_docstrings_are_no_changes():
    old = lines('def f(x):\n    """One."""\n    return g(x, 1)\n')
    new = lines('def f(x):\n    """Two."""\n    # Why.\n    return g(\n        x, 1\n    )\n')
    assert hunks_between({"m.py": old}, {"m.py": new}) == []


OLD = """
    import hashlib

    def name(x):
        return hashlib.sha1(x)

    def other(x):
        return x + 1
"""
NEW = """
    def unique(x):
        seen = len(x)
        assert x
        return seen

    def name(x):
        return unique(x)

    def other(x):
        return 1 + x
"""


def test_an_edit_brings_what_it_needs_and_no_more():
    new = {"m.py": lines(NEW)}
    hunks = hunks_between({"m.py": lines(OLD)}, new)
    by_function, names = {hunk.function: hunk for hunk in hunks}, Names(hunks, new)

    def closed(*edits):
        return {edit.function for edit in names.closed(edits)}

    assert closed(by_function["other"]) == {"other"}
    assert closed(by_function["name"]) == {"name", ""}
    assert closed(by_function["unique"]) == {"unique", "name", ""}
    assignment, assertion, result = by_function["unique"].parts
    assert names.closed([assertion]) == {assertion}
    assert names.closed([assignment]) == {assignment, result}


def test_a_restored_import_brings_back_its_module():
    old = {"p/a.py": lines("from .b import f\nx = f()\n"), "p/b.py": lines("def f():\n    return 1\n")}
    new = {"p/a.py": lines("x = 2\n")}
    hunks = hunks_between(old, new)
    assignment = next(hunk for hunk in hunks if hunk.new)
    assert patched(new, Names(hunks, new).closed([assignment])) == old


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"a.py": "x = 1\r\ny = 2\r\n"}, {"a.py": "x = 3\r\ny = 2\r\n"}),
        ({"a.py": "x = 1\ny = 2"}, {"a.py": "x = 1"}),
        ({"a.py": "\ufeffx = 'é'\ny = 2\n"}, {"a.py": "\ufeffx = 'é'\ny = 3\n"}),
        ({"a b.py": "x = 1; y = 2\n"}, {"a b.py": "x = 1; y = 3\n"}),
        ({"a.py": "print 'old'\n"}, {"a.py": "print 'new'\n"}),
        ({"gone.py": "x = 1\n", "empty.py": ""}, {"come.py": "y = 1\n"}),
    ],
)
def test_git_applies_the_patch(old, new):
    for name, text in new.items():
        Path(name).write_bytes(text.encode())
    before, after = ({name: tuple(text.splitlines(True)) for name, text in side.items()} for side in (old, new))
    text = diff(after, patched(after, hunks_between(before, after)))
    subprocess.run(["git", "apply"], input=text.encode(), check=True)
    assert {path.name: path.read_bytes().decode() for path in Path().iterdir()} == old


def test_a_patch_follows_its_lines_into_a_renamed_file_but_not_into_edited_ones():
    culprit = {"m.py": lines(NEW)}
    edits = [hunk for hunk in hunks_between({"m.py": lines(OLD)}, culprit) if hunk.function == "other"]
    later = {"m/__init__.py": ("import os\n", *lines(NEW))}
    text = diff(later, patched(later, carried(edits, culprit, later, later)), "src/{}".format)
    assert "+++ b/src/m/__init__.py\n" in text
    assert text.endswith("-    return 1 + x\n+    return x + 1\n")
    assert changed_lines(text) == 2
    assert carried(edits, culprit, {"m.py": lines(NEW.replace("1 + x", "2 + x"))}, {}) is None
