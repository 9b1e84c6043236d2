"""The manual says what the program does."""

import json
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import click
import pytest

import bisect_perf
from bisect_perf import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language=r"\w*"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(text):
    lines = re.findall(r"^(?:\./do )?bisect-perf (.*)", textwrap.dedent(text).replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_every_link_leads_somewhere(page):
    text = page.read_text()
    inline = re.findall(r"`(bisect-perf [a-z.][^`]* --[^`\[]*)`", text)
    for words in commands("\n".join([*blocks(page), *inline])):
        name, words = (words[0], words[1:]) if words[0] in cli.program.commands else ("find", words)
        if "--help" not in words:
            assert cli.program.commands[name].make_context(name, words).params
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_has_every_option_command_and_public_name():
    text = (ROOT / "docs/reference.md").read_text()
    options = [each for each in cli.program.commands["find"].params if isinstance(each, click.Option)]
    names = [*((each.secondary_opts or each.opts)[-1] for each in options), *cli.program.commands, *bisect_perf.__all__]
    assert [name for name in names if not re.search(rf"[` \[]{name}\b", text)] == []


@pytest.mark.timed
def test_the_guide(real_cache, monkeypatch, capfd):
    monkeypatch.setenv("BISECT_PERF_CACHE", str(real_cache))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")  # As with no way to reach a repository.
    shutil.copytree(ROOT / "examples", "examples")
    subprocess.run(["sh", "-ec", "".join(blocks(ROOT / "docs/guide.md", "sh"))], check=True)
    slower, memory, recompiles, upgrade = (
        json.loads(Path("demo", name, "report.json").read_text())
        for name in ("slower", "memory", "recompiles", "upgrade")
    )
    assert [(each["package"], each["first_bad_release"]) for each in slower["culprits"]] == [("jax", "0.4.33")]
    assert [each["subject"] for each in memory["culprits"]] == ["Simplify attention"]
    assert "static argument cfg" in recompiles["culprits"][0]["explanation"]["summary"][0]
    assert upgrade["verdict"] == "no-change"
    Path("printed.txt").write_text(capfd.readouterr().out)
    exec(*blocks(ROOT / "docs/reference.md", "python"), {})
    assert capfd.readouterr().out == "found ['3.2']\n"
