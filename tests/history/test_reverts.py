"""Which commits undo a change, by the text of their lines."""

import pytest

from bisect_perf.history.git import Repository
from bisect_perf.history.reverts import undoing_commits
from bisect_perf.system.cache import Cache
from projects import Project

FILE = "demo/wörk [1].py"


@pytest.mark.parametrize(
    ("changed", "later", "share"),
    [
        ("a\nslow\nc\n", "a\nb\nc\n", 1.0),
        ("a\nslow\nc\n", "a\nquick\nc\n", 0.5),
        ("a\nw\nx\ny\nz\nc\n", "a\nw\nx\ny\n1\n2\n3\n4\nc\n", 0.2),
        ("a\nc\n", "a\n    b\nc\n", 1.0),
        ("a\nslow\nc\n", "slow\na\nc\n", None),
        ("a\nslow\nc\n", "a\nslow\nc\nd\n", None),
    ],
    ids=["revert", "rewrite", "one of its lines", "put back", "move", "elsewhere"],
)
def test_a_commit_undoes_a_change_by_taking_its_lines_back(tmp_path, changed, later, share):
    project = Project(tmp_path / "demo")
    project.git("config", "color.ui", "always")
    before, after, last = (project.commit(files={FILE: text}) for text in ("a\nb\nc\n", changed, later))
    found = undoing_commits(Repository(str(project.folder), Cache()), (before, after), [FILE], after, last)
    assert found == ({last: share} if share else {})
