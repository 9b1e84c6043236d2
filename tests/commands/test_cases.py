"""Public regressions with known answers, at the level of releases, from the real index."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.every_process
ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


@pytest.fixture
def find(run, real_cache):
    def find(*arguments):
        quick = ("--releases-only", "--no-advice", "--no-explain", "--no-reduce", "--cache-dir", real_cache)
        outcome = run(*arguments[:3], *quick, *arguments[3:])
        assert outcome.status == 0, outcome.err
        return outcome

    return find


@pytest.mark.timed
def test_a_small_e3nn_jax_search(find):
    benchmark = "e3nn_jax_linear.HaikuLinear.track_grad_x_run(1)"
    outcome = find("e3nn-jax", "0.17.4", "0.19.0", "--bench", re.escape(benchmark))
    assert outcome.releases == [("e3nn-jax", "0.19.0")]
    (culprit,) = outcome.report["culprits"]
    assert [change["benchmark"] for change in culprit["changes"]] == [benchmark]
    assert "e3nn_jax/_src/irreps_array.py" in culprit["files"]


@pytest.mark.timed
@pytest.mark.parametrize(
    ("command", "releases"),
    [
        ("e3nn-jax 0.17.3 0.19.2", ["0.19.0", "0.19.2"]),
        ("e3nn-jax 0.17.3 0.18.0", []),
        ("networkx 3.0 3.3 --script networkx_components.py", ["3.2"]),
        ("attrs 18.2.0 20.1.0 --script attrs_same_name.py", ["19.2.0"]),
        ("dask[array] 2021.2.0 2021.4.1 --script dask_sum_memory.py --metric memory", ["2021.4.0"]),
        ("pandas 2.0.3 2.1.1 --script pandas_items.py", ["2.1.1"]),
        ("scipy 1.14.1 1.15.2 --script scipy_linprog_profile.py", ["1.15.0"]),
        ("pyparsing 2.4.7 3.0.0 --stmt 'import pyparsing'", ["3.0.0"]),
        ("diffrax 0.6.0 0.6.1 --script diffrax_first_solve.py --with jax==0.4.31", ["0.6.1"]),
        ("jax 0.4.30 0.4.35 --script jax_small_scan.py", ["0.4.33"]),
        ("deps diffrax-august.txt diffrax-october.txt --script diffrax_fixed_steps.py", ["0.4.33"]),
        ("scipy 1.10.1 1.11.1 --script scipy_mode_session.txt", ["1.11.1"]),
        ("openapi-spec-validator 0.5.7 0.6.0 -- openapi-spec-validator openapi/api.yaml", ["0.6.0"]),
    ],
)
def test_the_cases(find, monkeypatch, command, releases):
    monkeypatch.chdir(EXAMPLES)
    assert [release for _, release in find(*shlex.split(command)).releases] == releases


@pytest.mark.timed
def test_xarray_gets_its_large_step_and_no_false_one(find, monkeypatch):
    """2026.4.0 is really slower too, by so little that it may be named or left as the remainder."""
    monkeypatch.chdir(EXAMPLES)
    outcome = find("xarray", "2025.8.0", "2026.4.0", "--script", "xarray_to_dataframe.py")
    assert [release for _, release in outcome.releases] in (["2025.9.0"], ["2025.9.0", "2026.4.0"])


@pytest.mark.timed
def test_a_notebook_that_sets_xla_flags_itself_gets_the_flag_that_helps(run, real_cache):
    script, quick = EXAMPLES / "jax_while_colab.ipynb", ("--releases-only", "--no-advice", "--cache-dir", real_cache)
    outcome = run("jax", "0.4.31", "0.4.33", "--script", script, *quick)
    assert "export XLA_FLAGS=--xla_cpu_use_thunk_runtime=false" in outcome.out


@pytest.mark.timed
def test_two_wheels_are_reduced_to_a_few_lines(find, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    [culprit] = find("networkx", "3.1", "3.2", "--script", "networkx_components.py", "--reduce").report["culprits"]
    assert "-    n = len(G)" in culprit["reduction"]["patch"]
    assert culprit["reduction"]["lines"] <= 40


@pytest.mark.slow
def test_a_wheel_from_a_git_url_works_from_any_folder(tmp_path):
    """The dependencies are this environment's; the package and its shipped suites are the wheel's."""
    target = tmp_path / "installed"
    install = [sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--target", target, f"git+{ROOT.as_uri()}"]
    subprocess.run([*install, "--python", sys.executable], check=True)
    code = (
        f"import sys; sys.path.insert(0, {str(target)!r})\n"
        "from bisect_perf import cli, profiles\n"
        "print(profiles.SHIPPED)\n"
        "sys.exit(cli.run(['e3nn-jax', '0.17.3', '0.19.2', '--bench', 'nothing']))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert Path(done.stdout.strip()).is_relative_to(target)
    assert done.returncode == 2
    assert "e3nn_jax_irreps_array.Operations" in done.stderr
