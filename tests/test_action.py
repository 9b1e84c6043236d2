"""The composite action: its shell steps run here as a runner would run them, and actionlint reads the rest."""

import json
import os
import re
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

from serving import listening

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
HAS_LABEL = STEPS["compare"]["env"]["HAS_LABEL"][4:-3]
OWN_VARIABLES = dict(os.environ)


class Job:
    def __init__(self, folder):
        self.folder, self.summary = folder, folder / "summary.md"
        self.context = {"steps.python.outputs.python-path": sys.executable, HAS_LABEL: "false"}
        folder.mkdir()

    def step(self, name, variables=os.environ):
        step, outputs = STEPS[name], self.folder / f"{name}.outputs"
        outputs.write_text("")
        given = {key: self.context[re.fullmatch(r"\${{ (.+) }}", text)[1]] for key, text in step["env"].items()}
        runner = {
            "RUNNER_TEMP": str(self.folder),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(self.summary),
        }
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(command, env={**variables, **runner, **given}, capture_output=True, text=True)
        for line in outputs.read_text().splitlines():
            key, _, value = line.partition("=")
            self.context[f"steps.{name}.outputs.{key}"] = value
        return done

    def run(self, **inputs):
        """The last step's result."""
        for name, details in ACTION["inputs"].items():
            self.context[f"inputs.{name}"] = str(inputs.get(name.replace("-", "_"), details["default"]))
        compared = self.step("compare")
        assert compared.returncode == 0, compared.stderr
        return self.step("judge")

    def output(self, name):
        return self.context[f"steps.compare.outputs.{name}"]


@pytest.fixture
def job(tmp_path):
    """A job in which this installation stands for the one that the first step makes."""
    job = Job(tmp_path / "runner")
    (tool := job.folder / "bisect-perf/tool/bin").mkdir(parents=True)
    (tool / "bisect-perf").symlink_to(Path(sys.executable).with_name("bisect-perf"))
    return job


@pytest.mark.slow
def test_a_regression_fails_the_job_and_fills_the_summary(project, job):
    project.commit(factor=2)
    done = job.run(package=project.folder, script="cost.py")
    assert (done.returncode, job.output("verdict")) == (1, "found")
    assert done.stdout.startswith("::error::A regression")
    assert job.summary.read_text() == Path(job.output("report"), "report.md").read_text()
    assert "2.00×" in job.summary.read_text()
    saved = STEPS["save"]["with"]["path"].replace("${{ runner.temp }}", str(job.folder))
    assert list(Path(saved).glob("*/environments/*/bin/python"))


@pytest.mark.slow
def test_a_label_accepts_a_regression(project, job):
    project.commit(factor=2)
    job.context[HAS_LABEL] = "true"
    assert job.run(package=project.folder, script="cost.py").returncode == 0
    assert "2.00× slower" in job.summary.read_text() and "has the label accept-slowdown" in job.summary.read_text()


def test_one_comment_is_kept_up_to_date(job):
    mark = "<!-- bisect-perf speed -->\n"
    comments = [{"id": n, "body": mark + "I quote it.", "user": {"type": "User"}} for n in range(1, 131)]

    class GitHub(BaseHTTPRequestHandler):
        def answer(self):
            path, _, query = self.path.removeprefix("/repos/o/r/issues/").partition("?")
            given, found = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}"), {}
            if self.command != "GET" and self.headers["Authorization"] != "Bearer may-write":
                return self.send_error(403)
            if (self.command, path) == ("GET", "7/comments"):
                found = comments[100 * (int(query.rpartition("=")[2]) - 1) :][:100]
            elif (self.command, path) == ("POST", "7/comments"):
                comments.append({"id": len(comments) + 1, "user": {"type": "Bot"}, **given})
            else:
                comments[int(path.removeprefix("comments/")) - 1] |= given
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(found).encode())

        do_GET = do_POST = do_PATCH = answer

    with listening(GitHub) as url:
        variables = {"GITHUB_API_URL": url.rstrip("/"), "GITHUB_REPOSITORY": "o/r", "GITHUB_JOB": "speed"}
        job.context |= {"steps.compare.outputs.report": str(job.folder), "github.event.pull_request.number": "7"}
        for token, report in (("may-write", "first"), ("may-write", "second"), ("may-read", "third")):
            (job.folder / "report.md").write_text(report)
            job.context["inputs.token"] = token
            done = job.step("comment", {"PATH": os.environ["PATH"], **variables})
            assert (done.returncode, "::notice::" in done.stdout) == (0, token == "may-read"), done.stderr
    assert [each["body"] for each in comments[129:]] == [mark + "I quote it.", mark + "second"]


@pytest.mark.slow
def test_inputs_are_data(project, job):
    project.commit()
    awkward = ["$(touch made) `touch made`", "'; touch made; \"", "--json=made", "*"]
    script = Path("a $(touch made) b.py")
    script.write_text(f"import sys\nassert sys.argv[1:] == {awkward!r}\n{Path('cost.py').read_text()}")
    done = job.run(
        package=project.folder,
        script=script,
        arguments="\n".join(awkward),
        bench="printed|$(touch made)",
        min_change=50,
        options="--timeout=77\n\n--metric=printed\n",
    )
    assert (done.returncode, job.output("verdict")) == (0, "no-change")
    assert "50% or more" in job.summary.read_text()
    assert "--timeout 77" in job.summary.read_text()
    assert not Path("made").exists()
    assert not any("${{" in step.get("run", "") for step in STEPS.values())


@pytest.mark.parametrize(("allowed", "expected"), [(None, (3, "error")), ("true", (0, "warning"))])
def test_inconclusive_fails_the_job_unless_it_is_allowed(job, allowed, expected):
    job.context |= {"steps.compare.outputs.status": "3", "steps.compare.outputs.verdict": "inconclusive"}
    job.context["inputs.allow-inconclusive"] = allowed or ACTION["inputs"]["allow-inconclusive"]["default"]
    done = job.step("judge")
    assert (done.returncode, done.stdout.split("::")[1]) == expected


def test_each_step_lets_the_python_find_its_library(job, tmp_path):
    (python := tmp_path / "hosted/bin/python").parent.mkdir(parents=True)
    (job.folder / "bisect-perf/tool/bin/bisect-perf").unlink()
    for program in (python, *(job.folder / "bisect-perf/tool/bin" / name for name in ("python", "bisect-perf"))):
        program.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')
        program.chmod(0o755)
    job.context |= {f"inputs.{name}": "" for name in ACTION["inputs"]} | {
        "steps.python.outputs.python-path": str(python)
    }
    for name in ("install", "compare"):
        printed = job.step(name, {**os.environ, "LD_LIBRARY_PATH": "/theirs"}).stdout
        assert set(printed.split()) == {f"{tmp_path}/hosted/lib:/theirs"}


@pytest.mark.slow
def test_inconclusive_warns_if_allowed_and_wrong_input_fails(project, job):
    project.commit()
    done = job.run(package=project.folder, script="cost.py", budget="0s", allow_inconclusive="true")
    assert (done.returncode, done.stdout[:11]) == (0, "::warning::")
    done = job.run(package=project.folder, script="cost.py", base="--version")
    assert (done.returncode, job.output("verdict")) == (2, "")
    assert "could not compare" in job.summary.read_text()


@pytest.mark.slow
def test_the_first_step_installs_a_working_tool(tmp_path, project):
    job = Job(tmp_path / "runner")
    installed = job.step("install", OWN_VARIABLES)
    assert installed.returncode == 0, installed.stderr
    project.commit(factor=2)
    assert job.run(package=project.folder, script="cost.py").returncode == 1
    assert job.output("verdict") == "found"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_documented_workflow_and_the_steps():
    subprocess.run(["git", "init", "--quiet"], check=True)
    (workflows := Path(".github/workflows")).mkdir(parents=True)
    documented = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/tracking.md").read_text(), re.DOTALL)[1]
    (workflows / "documented.yml").write_text(documented)
    (home := Path(re.search(r"uses: (\./\S+)", documented)[1])).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", home)
    # It does not look inside a composite action's steps, so they are also laid out as a job.
    inputs = {name: {**details, "type": "string"} for name, details in ACTION["inputs"].items()}
    outputs = {name: details["value"] for name, details in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": list(STEPS.values())}
    (workflows / "steps.yml").write_text(
        yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"j": job}})
    )
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
