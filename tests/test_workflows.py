"""The step of the sweep workflows that commits, run against a remote on this machine."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from bisect_perf.system.cache import Cache
from bisect_perf.tracking.recorded import read_recorded
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.protocol import WorkloadSpec

ROOT = Path(__file__).parents[1]
WORKFLOWS = [ROOT / ".github/workflows/sweep.yml", ROOT / "tools/bisect/bisect_perf/tracking/starter/workflow.yml.txt"]


def sh(script, folder, **variables):
    who = {f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    command, variables = ["bash", "-ec", script], {**os.environ, **who, **variables}
    return subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=["ours", "init"])
@pytest.mark.parametrize(
    ("meanwhile", "lands"),
    [
        ("echo accepted > findings/a; git commit -qam Accept; git push -q", True),
        ("echo accepted > findings/a; echo other > results/a; git commit -qam Both; git push -q", False),
        (
            "echo accepted > findings/a; git commit -qam Accept; git push -q; cp ../protect ../remote/hooks/update",
            False,
        ),
    ],
    ids=["another file", "the same file", "a protected branch"],
)
def test_neither_the_results_nor_what_was_pushed_meanwhile_is_lost(tmp_path, workflow, meanwhile, lands):
    (tmp_path / "protect").write_text('#!/bin/sh\n[ "$1" != refs/heads/main ]\n')
    sh("chmod +x protect; git init -q --bare -b main remote; git clone -q remote own", tmp_path)
    start = (
        "for each in results envs findings; do mkdir $each; echo old > $each/a; done; git add .; git commit -qm Start"
    )
    sh(f"git switch -qC main; {start}; git push -qu origin main", tmp_path / "own")
    sh("git clone -q remote job; cd job; git switch -q --detach; echo swept > results/a", tmp_path)
    sh(meanwhile, tmp_path / "own")

    [step] = (
        s for s in yaml.safe_load(workflow.read_text())["jobs"]["publish"]["steps"] if s.get("name") == "Commit them"
    )
    printed = sh(step["run"], tmp_path / "job", BRANCH="main", ROOT=".", GITHUB_RUN_ID="9", GITHUB_RUN_ATTEMPT="1")

    branch = "main" if lands else "bisect-perf/results-9-1"
    assert sh(f"git show main:findings/a {branch}:results/a", tmp_path / "remote") == "accepted\nswept\n"
    assert (f"These are on {branch}" in printed) == (not lands)


@pytest.mark.parametrize(
    "job",
    yaml.safe_load(WORKFLOWS[0].read_text())["jobs"]["measure"]["strategy"]["matrix"]["include"],
    ids=lambda job: job["package"],
)
def test_the_weekly_sweep_goes_on_with_what_is_recorded_up_to_the_newest_release(job):
    recorded = read_recorded(ROOT, job["package"])
    tracked = {series.name for series in recorded.series if series.paired and recorded.newest in series.values}
    assert {*open_workload(WorkloadSpec(tier="full", **job), Cache()).benchmarks} == tracked
