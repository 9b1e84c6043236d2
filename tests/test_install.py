"""An installed copy runs a whole search from another folder, with the suites that it ships."""

import json
import subprocess

import pytest
from uv import find_uv_bin

from tracked import REPOSITORY


@pytest.mark.timed
@pytest.mark.parametrize("source", ["git", "wheel"])
def test_a_search_with_the_shipped_suites(source, tmp_path, real_cache):
    uv, origin = find_uv_bin(), f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        subprocess.run([uv, "build", "--wheel", "--out-dir", tmp_path, REPOSITORY], check=True)
        origin = next(tmp_path.glob("*.whl"))
    search = ["e3nn-jax", "0.18.0", "0.19.0", "--bench", r"HaikuLinear.track_grad_x_run\(1\)", "--releases-only"]
    options = ["--no-advice", "--no-explain", "--cache-dir", real_cache, "--json", "-"]
    printed = subprocess.check_output([uv, "tool", "run", "--from", origin, "bisect-perf", *search, *options])
    assert [culprit["first_bad_release"] for culprit in json.loads(printed)["culprits"]] == ["0.19.0"]
