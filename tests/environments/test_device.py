"""`--device gpu` with no GPU: on stand-ins for JAX, its CUDA packages and `nvidia-smi`."""

import os
import subprocess
from pathlib import Path

import pytest

from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.errors import BuildError
from bisect_perf.model import DEVICE, Point, pinned
from bisect_perf.system.cache import Cache
from projects import printing

# Like JAX, it uses a plugin that matches jaxlib, and otherwise falls back with a warning.
JAX = """
import importlib.metadata as metadata, os, sys, types
from jaxlib import COST

def devices():
    if os.environ.get("JAX_PLATFORMS") == "cuda":
        raise RuntimeError("Unable to initialize backend 'cuda'")
    found = {each.name.replace("_", "-"): each.version for each in metadata.distributions()}
    usable = found.get("jax-cuda12-plugin") == found["jaxlib"] and "nvidia-cudnn-cu12" in found
    if usable and os.environ.get("JAX_PLATFORMS") != "cpu":
        return [types.SimpleNamespace(platform="gpu", device_kind="Stand-in 100")]
    print("A CUDA-enabled jaxlib is not installed. Falling back to cpu.", file=sys.stderr)
    return [types.SimpleNamespace(platform="cpu", device_kind="cpu")]
"""
DAYS = {"0.4.20": "2023-11-01", "0.5.0": "2025-01-17", "0.5.1": "2025-02-24"}


def publish(index, name, version, requires=(), **listing):
    """The generator names a wheel as it names the project, and a wheel's name holds no dashes."""
    module = name.replace("-", "_")
    index.publish(module, version, "", requires, **listing)
    index.files[name] = index.files[module]
    if not (index.folder / name).exists():
        (index.folder / name).symlink_to(module)


def put_driver(tmp_path, monkeypatch, code):
    (program := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{code}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def stand_ins(index, tmp_path, monkeypatch):
    """jaxlib 0.5.1 is slow."""
    for version, day in DAYS.items():
        accepted = f'_version = "{version}"\n_minimum_jaxlib_version = "{version}"\n'
        index.publish("jax", version, {"jax/__init__.py": JAX, "jax/version.py": accepted}, ["jaxlib"], day=day)
        index.publish("jaxlib", version, f"COST = {3 if version == '0.5.1' else 1}\n", day=day)
    for version, day in list(DAYS.items())[1:]:
        publish(index, "jax-cuda12-pjrt", version, day=day)
        publish(index, "jax-cuda12-plugin", version, ['nvidia-cudnn-cu12>=9; extra == "with-cuda"'], day=day)
    for version, day in {"9.0": "2024-03-01", "9.6": "2024-12-01", "9.7": "2025-02-01", "9.9": "2025-05-01"}.items():
        publish(index, "nvidia-cudnn-cu12", version, day=day)
    put_driver(tmp_path, monkeypatch, "echo 555.42")
    monkeypatch.delenv("JAX_PLATFORMS", raising=False)
    Path("cost.py").write_text(printing("jax"))


@pytest.fixture
def on_gpu(run, stand_ins):
    return lambda *operands: run(*operands, "--script", "cost.py", "--device", "gpu", "--releases-only")


def gpu_pins(python="3.11", **pins):
    point = Point(python, pinned({name.replace("_", "-"): v for name, v in pins.items()}), None, ((DEVICE, "gpu"),))
    return dict(Toolchain(Cache()).add_device_pins(point).pins)


def test_a_search_gives_each_jaxlib_its_own_cuda_packages_and_records_the_device(on_gpu):
    outcome = on_gpu("jax", "0.5.0", "0.5.1", "--no-explain")
    assert [culprit["first_bad_release"] for culprit in outcome.report["culprits"]] == ["0.5.1"]
    assert [set(environment["pins"]) for environment in outcome.report["environments"]] == [
        {f"jaxlib=={v}", f"jax-cuda12-plugin=={v}", f"jax-cuda12-pjrt=={v}", f"nvidia-cudnn-cu12=={cudnn}"}
        for v, cudnn in (("0.5.0", "9.6"), ("0.5.1", "9.7"))
    ]
    assert outcome.report["devices"] == ["Stand-in 100, driver 555.42"]
    assert "It ran on Stand-in 100, driver 555.42." in outcome.out
    assert "--device gpu" in outcome.report["command"]


@pytest.mark.slow
def test_samples_are_not_reused_under_another_driver(on_gpu, tmp_path, monkeypatch):
    on_gpu("compare", "jax", "0.5.0", "0.5.1")
    put_driver(tmp_path, monkeypatch, "echo 580.1")
    assert on_gpu("compare", "jax", "0.5.0", "0.5.1").report["devices"] == ["Stand-in 100, driver 580.1"]


def test_a_pinned_library_holds_and_a_pinned_plugin_follows_jaxlib(stand_ins):
    pins = gpu_pins(jaxlib="0.5.1", jax_cuda12_plugin="0.5.0", nvidia_cudnn_cu12="9.0")
    assert (pins["jax-cuda12-plugin"], pins["nvidia-cudnn-cu12"]) == ("0.5.1", "9.0")


def test_a_jaxlib_from_before_the_plugin(stand_ins):
    with pytest.raises(BuildError, match=r"no GPU packages for jaxlib 0\.4\.20"):
        gpu_pins(jaxlib="0.4.20")


@pytest.mark.parametrize(
    ("platform", "message"), [("cpu", "fell back to the CPU"), ("cuda", "Unable to initialize backend")]
)
def test_it_refuses_when_jax_is_not_on_the_gpu(on_gpu, platform, message):
    Path("cost.py").write_text(f"import os\nos.environ['JAX_PLATFORMS'] = {platform!r}\n{printing('jax')}")
    outcome = on_gpu("jax", "0.5.0", "0.5.1")
    assert (outcome.status, outcome.report) == (3, None)
    assert message in outcome.err


@pytest.mark.slow
def test_it_refuses_when_only_a_later_process_falls_back(on_gpu, tmp_path):
    count = f"import os\nlog = open({str(tmp_path / 'runs')!r}, 'a')\nlog.write('.')\n"
    Path("cost.py").write_text(
        f"{count}if log.tell() == 5:\n    os.environ['JAX_PLATFORMS'] = 'cpu'\n{printing('jax')}"
    )
    outcome = on_gpu("compare", "jax", "0.5.0", "0.5.1")
    assert (outcome.status, (tmp_path / "runs").read_text()) == (3, ".....")
    assert "Falling back to cpu" in outcome.err


def test_with_no_driver_nothing_of_cuda_is_fetched(on_gpu, index, tmp_path, monkeypatch):
    put_driver(tmp_path, monkeypatch, "echo No devices were found; exit 6")
    outcome = on_gpu("jax", "0.5.0", "0.5.1")
    assert outcome.status == 3
    assert "No GPU answers (No devices were found)" in outcome.err
    assert not [path for path, _ in index.requests if "cuda" in path]


def test_a_package_that_does_not_use_jax(on_gpu, project):
    project.commit()
    outcome = on_gpu(project.folder, "HEAD~1", "HEAD")
    assert outcome.status == 2
    assert "Add --with jax" in outcome.err


@pytest.mark.slow
def test_env_needs_no_gpu_and_the_cpu_gets_no_cuda(run, stand_ins, index, tmp_path, monkeypatch):
    put_driver(tmp_path, monkeypatch, "exit 1")
    index.publish("autograd", "1", "")
    for device in ("cpu", "gpu"):
        python = run("env", "jax", "0.5.0", "--device", device).out.strip()
        assert subprocess.check_output([python, "-c", "import jax; print(jax.devices()[0].platform)"]).split() == [
            device.encode()
        ]


@pytest.mark.slow
@pytest.mark.parametrize(("jaxlib", "cudnn"), [("0.4.23", "8."), ("0.4.29", "9."), ("0.4.35", "9."), ("0.6.2", "9.")])
def test_real_cuda_packages_resolve(real_cache, monkeypatch, jaxlib, cudnn):
    monkeypatch.setenv("BISECT_PERF_CACHE", str(real_cache))
    pins = gpu_pins(jaxlib=jaxlib)
    assert pins["jax-cuda12-plugin"] == pins["jax-cuda12-pjrt"] == jaxlib
    assert pins["nvidia-cudnn-cu12"].startswith(cudnn)
    assert "nvidia-cublas-cu12" in pins


def test_a_search_for_the_cpu_keeps_jax_off_the_gpu(process, monkeypatch):
    monkeypatch.delenv("JAX_PLATFORMS", raising=False)
    assert process("import demo, os\nassert os.environ['JAX_PLATFORMS'] == 'cpu'\n").doubts == ()
