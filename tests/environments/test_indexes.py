"""The user's index settings, held against what their own uv does with them."""

import os
import re
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement
from uv import find_uv_bin

from bisect_perf.environments.lockfiles import read_lock
from bisect_perf.environments.locks import Constraints
from bisect_perf.environments.resolver import Target
from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.errors import BuildError, InputError, UnreachableError
from bisect_perf.history import transport
from bisect_perf.history.torch_backend import backend_indexes
from bisect_perf.model import Point, Revision, digest
from bisect_perf.system.cache import Cache
from bisect_perf.tracking.results import asv_date
from locking import by_uv, project
from projects import FolderIndex, printing
from serving import proxy, serve

PYTHON = "3.11"


def origin(name):
    """A lock of `lib` 1.0, as `tests/data/write_locks.py` had uv or Poetry write it."""
    return (Path(__file__).parents[1] / "data" / "origins" / f"{name}.toml").read_text()


@pytest.fixture
def private(index, tmp_path, monkeypatch):
    """A second index, with `lib` 1.0. uv's files are read, but only those in the test's folder."""
    monkeypatch.delenv("UV_NO_CONFIG")
    for name in ("XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "UV_CREDENTIALS_DIR", "NETRC"):
        monkeypatch.setenv(name, str(tmp_path / name))
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    monkeypatch.setattr(transport, "PAUSES", ())
    with serve(FolderIndex(tmp_path / "private")) as served:
        served.publish("lib", "1.0", "ORIGIN = 'private'")
        yield served


def own_uv(*arguments, wanted="lib"):
    command = [find_uv_bin(), "--no-cache", *arguments]
    return subprocess.run(command, input=wanted, capture_output=True, text=True).stdout


def resolve(*names, day=None):
    return Toolchain(Cache()).resolver.resolve(Target(PYTHON, day), list(map(Requirement, names)))


def assert_gets(version, tmp_path, like_uv=True, name="lib"):
    """Listing, downloading, resolving and installing all arrive at this version of the package."""
    assert not like_uv or f"{name}=={version}" in own_uv("pip", "compile", "-", wanted=name)
    tools = Toolchain(Cache(tmp_path / "cache"))
    newest = tools.index.releases(name)[-1]
    assert str(newest.version) == version
    assert tools.index.download(newest.files[0], tmp_path).stat().st_size
    assert tools.resolver.resolve(Target(PYTHON, "2025-01-01"), [Requirement(name)]).pins == {name: version}
    assert (tools.builder.dependencies(Point(PYTHON, ((name, version),))) / f"{name}.py").exists()
    files = (path for path in (tmp_path / "cache").rglob("*") if path.is_file())
    assert not [path for path in files if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize("way", ["pip", "ignore-error-codes", "index-strategy"])
def test_an_index_that_answers_403_for_what_it_lacks(index, private, tmp_path, monkeypatch, way):
    index.publish("lib", "2.0", "")
    private.files, private.absent = {}, 403
    if way == "pip":
        monkeypatch.delenv("UV_DEFAULT_INDEX")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", private.url)
    elif way == "index-strategy":
        Path("uv.toml").write_text(f'index-strategy = "unsafe-best-match"\n[[index]]\nurl = "{private.url}"')
    else:
        Path("uv.toml").write_text(f'[[index]]\nurl = "{private.url}"\nignore-error-codes = [403]')
    assert_gets("2.0", tmp_path, like_uv=way != "pip")


def test_a_refusal_does_not_lead_to_a_strangers_package(index, private, monkeypatch):
    index.publish("lib", "2.0", "")
    private.login = "me:hunter2"
    monkeypatch.setenv("UV_INDEX", private.url)
    assert not own_uv("pip", "compile", "-")
    with pytest.raises(UnreachableError, match="401"):
        Toolchain(Cache()).index.releases("lib")
    with pytest.raises(UnreachableError, match="401"):
        resolve("lib")
    assert not index.requests


@pytest.mark.parametrize("way", ["variables", "named in a variable", "token", "netrc", "keyring", "uv auth"])
def test_logins(private, tmp_path, monkeypatch, way):
    private.login = "hunter2:" if way == "token" else "me:hunter2"
    user = {"token": "hunter2@", "keyring": "me@"}.get(way, "")
    url = private.url.replace("://", f"://{user}")
    if way == "named in a variable":
        monkeypatch.setenv("UV_INDEX", f"our-own={url}")
    else:
        Path("uv.toml").write_text(f'keyring-provider = "subprocess"\n[[index]]\nname = "our-own"\nurl = "{url}"')
    answer = "echo hunter2" if way == "keyring" else "exit 1"
    (tmp_path / "keyring").write_text(f'#!/bin/sh\n[ "$1 $3" = "get me" ] && {answer}\n')
    (tmp_path / "keyring").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    if "variable" in way:
        monkeypatch.setenv("UV_INDEX_OUR_OWN_USERNAME", "me")
        monkeypatch.setenv("UV_INDEX_OUR_OWN_PASSWORD", "hunter2")
    elif way == "netrc":
        (tmp_path / "NETRC").write_text("machine 127.0.0.1 login me password hunter2\n")
    elif way == "uv auth":
        subprocess.run(
            [find_uv_bin(), "auth", "login", url, "-u", "me", "--password", "-"], input=b"hunter2", check=True
        )
    assert_gets("1.0", tmp_path)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """An authority, and a certificate from it that serves for both the server and the client."""
    folder = tmp_path_factory.mktemp("keys")
    (folder / "trusted").mkdir()
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    authority = "-subj /CN=authority -keyout ca.key -out trusted/ca.pem -addext keyUsage=keyCertSign"
    leaf = "-subj /CN=leaf -keyout leaf.key -out leaf.crt -CA trusted/ca.pem -CAkey ca.key"
    leaf += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for details in (authority, leaf):
        subprocess.run(f"{new} {details}".split(), cwd=folder, check=True, capture_output=True)
    (folder / "leaf.pem").write_text((folder / "leaf.crt").read_text() + (folder / "leaf.key").read_text())
    return folder


@pytest.fixture
def tls(keys):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=keys / "trusted/ca.pem")
    context.load_cert_chain(keys / "leaf.pem")
    return context


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "SSL_CERT_FILE=trusted/ca.pem",
        "SSL_CERT_DIR=trusted SSL_CLIENT_CERT=gone.crt",
        "SSL_CERT_FILE=trusted/ca.pem SSL_CLIENT_CERT=leaf.pem",
        "PIP_CERT=trusted/ca.pem PIP_CLIENT_CERT=leaf.pem",
        "allow-insecure-host",
    ],
)
def test_certificates(private, keys, tls, tmp_path, monkeypatch, settings):
    tls.verify_mode = ssl.CERT_REQUIRED if "leaf.pem" in settings else ssl.CERT_NONE
    for name, _, path in (word.partition("=") for word in settings.split() if "=" in word):
        monkeypatch.setenv(name, os.path.relpath(keys / path))
    host = "127.0.0.1" if settings == "allow-insecure-host" else "127.0.0.1:1"
    with serve(private, tls):
        Path("uv.toml").write_text(f'allow-insecure-host = ["{host}"]\n[[index]]\nurl = "{private.url}"')
        if settings:
            return assert_gets("1.0", tmp_path, like_uv="PIP" not in settings)
        with pytest.raises(UnreachableError, match="SSLError") as caught:
            Toolchain(Cache()).index.releases("lib")
        assert "SSL_CERT_FILE" in caught.value.hint


@pytest.mark.parametrize(
    ("store", "pip"), [("system", False), ("system", True), ("bundled", True)], ids=["system", "both", "bundled"]
)
def test_the_systems_authorities_and_pips_add_up(private, keys, tls, tmp_path, monkeypatch, store, pip):
    """No test can add to the stores that uv reads itself, so it takes part only where it is handed a bundle."""
    authority = str(keys / "trusted/ca.pem")
    if store == "system":
        paths = ssl.get_default_verify_paths()._replace(cafile=authority)
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    else:
        monkeypatch.setattr(requests.utils, "DEFAULT_CA_BUNDLE_PATH", authority)
    with serve(private, tls):
        Path("uv.toml").write_text(f'system-certs = {str(store == "system").lower()}\nindex-url = "{private.url}"')
        monkeypatch.delenv("UV_DEFAULT_INDEX")
        if not pip:
            assert Toolchain(Cache()).index.releases("lib")
            return
        monkeypatch.setenv("PIP_CERT", requests.certs.where())
        assert_gets("1.0", tmp_path, like_uv=False)


@pytest.mark.parametrize(
    "allowed", ["pip", '"https://127.0.0.1/simple"', '{{scheme = "https", host = "127.0.0.1", port = {port}}}']
)
def test_spellings_of_an_insecure_host(private, tls, tmp_path, monkeypatch, allowed):
    with serve(private, tls):
        monkeypatch.setenv("UV_INDEX", private.url)
        port = private.url.strip("/").rpartition(":")[2]
        if allowed == "pip":
            Path("pip.conf").write_text(f"[global]\ntrusted-host =\n  127.0.0.1:1\n  127.0.0.1:{port}")
            monkeypatch.setenv("PIP_CONFIG_FILE", "pip.conf")
        else:
            Path("uv.toml").write_text(f"allow-insecure-host = [{allowed.format(port=port)}]")
        assert_gets("1.0", tmp_path, like_uv=allowed != "pip")


@pytest.mark.parametrize(
    ("text", "variables", "is_used"),
    [
        ('http-proxy = "{proxy}"', "HTTP_PROXY=http://127.0.0.1:1 NO_PROXY=127.0.0.1", True),
        ('http-proxy = "{proxy}"\nno-proxy = ["127.0.0.0/8"]', "", False),
        ('https-proxy = "{proxy}"', "ALL_PROXY={proxy}", False),
        ('no-proxy = ["127.0.0.1"]', "all_proxy={proxy}", True),
        ("", "http_proxy={proxy} no_proxy=localhost,127.0.0.1", False),
        ("", "PIP_PROXY={proxy}", True),
    ],
)
def test_proxies(index, private, tmp_path, monkeypatch, text, variables, is_used):
    """The proxy answers from another index, so the version shows which way a request went."""
    index.publish("lib", "2.0", "")
    with proxy({index.url: private}, login="me:hunter2") as url:
        address = url.replace("http://", "me:hunter2@").rstrip("/")
        Path("uv.toml").write_text(text.format(proxy=address))
        for word in variables.format(proxy=address).split():
            monkeypatch.setenv(*word.split("="))
        assert_gets("1.0" if is_used else "2.0", tmp_path, like_uv="PIP" not in variables)


def test_a_tunnel_through_a_proxy_needs_its_login(private, keys, tls, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(keys / "trusted/ca.pem"))
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://127.0.0.1:1/")
    with proxy({"https://127.0.0.1:1/": private}, tls, login="me:hunter2") as url:
        Path("uv.toml").write_text(f'https-proxy = "{url.replace("://", "://you:hunter2@")}"')
        with pytest.raises(UnreachableError, match=r"ProxyError$") as caught:
            Toolchain(Cache()).index.releases("lib")
        assert "proxy" in caught.value.hint
        Path("uv.toml").write_text(f'https-proxy = "{url.replace("://", "://me:hunter2@")}"')
        assert_gets("1.0", tmp_path)


def test_a_redirect_that_bypasses_the_proxy_does_not_carry_its_login(index, private, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "http://localhost:1/")
    with proxy({"http://localhost:1/": private.url}, login="me:hunter2") as url:
        Path("uv.toml").write_text(f'http-proxy = "{url.replace("://", "://me:hunter2@")}"\nno-proxy = ["127.0.0.1"]')
        assert Toolchain(Cache()).index.releases("lib")
    assert private.requests == [("/lib/", None)]


@pytest.fixture
def pytorch(index, private, tls, tmp_path, monkeypatch):
    """A proxy stands in for PyTorch's host, with `private` as its `cpu` index. It yields that URL, and the routes."""
    look_up = socket.getaddrinfo

    def on_loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", on_loopback_only)
    index.publish("lib", "2.0", "")
    index.publish("torch", "2.0", "")
    private.absent = 403
    private.publish("torch", "1.0+cpu", "")
    with proxy(routes := {}, tls) as url:
        monkeypatch.setenv("HTTPS_PROXY", url)
        monkeypatch.setenv("UV_INSECURE_HOST", "*")
        [cpu] = backend_indexes("cpu", "torch", Cache())
        routes[f"{cpu.url}/"] = private
        yield cpu.url, routes


def test_403_means_absent_on_pytorchs_host_alone(index, private, pytorch, tmp_path, monkeypatch):
    del private.files["lib"]
    monkeypatch.setenv("UV_INDEX", pytorch[0])
    assert_gets("2.0", tmp_path)
    with pytest.raises(BuildError, match="nothing"):
        resolve("nothing")
    with pytest.raises(BuildError, match="lib==3"):
        resolve("lib==3")
    (tied := Toolchain(Cache()).index).follow([{("lib", "2.0"): f"{pytorch[0]}-other"}])
    assert not tied.releases("lib")
    monkeypatch.setenv("UV_INDEX", "https://mirror.pytorch.invalid/")
    assert not own_uv("pip", "compile", "-")
    with pytest.raises(UnreachableError, match="403"):
        Toolchain(Cache()).index.releases("lib")


def test_the_torch_backend_serves_only_pytorchs_packages(index, pytorch, tmp_path):
    index.publish("app", "1.0", "", ["torch", "lib"])
    assert resolve("app").pins["torch"] == "2.0"
    Path("uv.toml").write_text('pip.torch-backend = "cpu"')
    assert_gets("1.0+cpu", tmp_path, name="torch")
    assert resolve("app").pins == {"app": "1.0", "lib": "2.0", "torch": "1.0+cpu"}
    assert [str(release.version) for release in Toolchain(Cache()).index.releases("lib")] == ["2.0"]


def test_an_automatic_backend_gives_one_build_of_each_release(private, pytorch, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_TORCH_BACKEND", "auto")
    monkeypatch.setenv("UV_CUDA_DRIVER_VERSION", "375.26")  # The oldest that uv knows, so it asks only two indexes.
    with serve(FolderIndex(tmp_path / "cuda")) as cuda:
        pytorch[1][pytorch[0].removesuffix("cpu") + "cu80/"] = cuda
        for version in ("1.1", "1.2"):
            private.publish("torch", f"{version}+cpu", "")
            cuda.publish("torch", f"{version}+cu80", "")
        private.files["torch"].append({**private.files["torch"][0], "filename": "torch-1.2-py3-none-win_arm64.whl"})
        assert_gets("1.2+cu80", tmp_path, name="torch")
        listing = Toolchain(Cache()).index
        assert str(listing.release("torch", "1.2").version) == "1.2+cu80"
        for high, between in (("1.2", "1.1+cu80"), ("1.2+cpu", "1.1+cpu")):
            assert [str(release.version) for release in listing.between("torch", "1.0", high)] == [between]


def test_a_locks_registry_outranks_the_torch_backend(pytorch, monkeypatch):
    monkeypatch.setenv("UV_TORCH_BACKEND", "cpu")
    public = origin("poetry-index").replace("lib", "torch").replace('"1.0"', '"2.0"')
    Path("poetry.lock").write_text(re.sub(r"\[package.source\][^[]*", "", public))  # As for the public index.
    tools = Toolchain(Cache())
    tools.index.follow([{("torch", "2.0"): read_lock(Path("poetry.lock"), None).indexes.get("torch")}])
    assert tools.index.find("torch", "2.0")
    assert (tools.builder.dependencies(Point(PYTHON, (("torch", "2.0"),))) / "torch.py").exists()


def test_an_unknown_torch_backend(pytorch, monkeypatch):
    monkeypatch.setenv("UV_TORCH_BACKEND", "gpu")
    with pytest.raises(InputError, match="possible values: auto, cpu"):
        Toolchain(Cache())


@pytest.mark.parametrize(
    "text",
    [
        'index = [{{url = "{url}flat.html", format = "flat"}}]',
        'index = [{{url = "../private/lib", format = "flat"}}]',
        'index = [{{url = "../private"}}]',
        'find-links = ["{url}flat.html"]',
        'pip.find-links = ["../private/lib"]\nno-index = true',
    ],
)
def test_flat_indexes_and_paths_that_start_from_the_settings_file(private, tmp_path, monkeypatch, text):
    Path("uv.toml").write_text(text.format(url=private.url))
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert_gets("1.0", tmp_path)


@pytest.mark.parametrize(("strategy", "version"), [("first-index", "1.0"), ("unsafe-best-match", "2.0")])
def test_the_strategy_decides_between_indexes(index, private, tmp_path, strategy, version):
    index.publish("lib", "2.0", "")
    Path("uv.toml").write_text(f'index-strategy = "{strategy}"\n[[index]]\nurl = "{private.url}"')
    assert_gets(version, tmp_path)
    assert Toolchain(Cache()).index.identity == digest([private.url, index.url])


@pytest.mark.parametrize("has_a_namesake", [True, False])
def test_an_explicit_index_serves_only_its_own_packages(index, private, tmp_path, has_a_namesake):
    if has_a_namesake:
        index.publish("lib", "2.0", "")
    index.publish("app", "1.0", "", ["lib"])
    private.publish("app", "9.0", "")
    table = f'index = [{{name = "ours", url = "{private.url}", explicit = true}}]\nsources.lib.index = "ours"'
    Path("pyproject.toml").write_text(f"[tool.uv]\n{table}")
    assert_gets("1.0", tmp_path, like_uv=False)
    assert resolve("app").pins == {"app": "1.0", "lib": "1.0"}


def test_a_member_of_a_workspace_has_the_workspaces_settings(private, tmp_path, monkeypatch):
    table = f'workspace.members = [".", "parts/*"]\nindex = [{{url = "{private.url}"}}]'
    Path("pyproject.toml").write_text(f'[project]\nname = "whole"\nversion = "0"\n[tool.uv]\n{table}')
    Path("parts/one").mkdir(parents=True)
    monkeypatch.chdir("parts/one")
    Path("pyproject.toml").write_text('[project]\nname = "one"\nversion = "0"\n[tool.uv]\npackage = false')
    assert_gets("1.0", tmp_path)


def test_settings_that_choose_versions_do_not_reach_a_lock(index, private, monkeypatch):
    for version, day in (("1.0", "2020-01-01"), ("2.0", "2022-01-01"), ("3.0rc1", "2022-02-01"), ("3.0", "2024-01-01")):
        index.publish("lib", version, "", day=day)
    Path("pyproject.toml").write_text(
        '[tool.uv]\nconstraint-dependencies = ["lib<2"]\noverride-dependencies = ["lib==1.0"]\nresolution = "lowest"\n'
        'exclude-newer = "2021-01-01"\nrequired-version = "<0.1"\npip.no-emit-package = ["lib"]'
    )
    monkeypatch.setenv("UV_PRERELEASE", "allow")
    assert resolve("lib", day="2023-01-01").pins == {"lib": "2.0"}


def test_a_signed_link_is_not_stored_and_still_works(index, private, tmp_path):
    index.publish("lib", "1.0", "")
    index.files["lib"][0]["url"] += "?signature=hunter2"
    Toolchain(Cache()).index.releases("lib")
    later = Toolchain(Cache()).index
    assert "hunter2" not in repr(later.releases("lib"))
    later.download(later.releases("lib")[0].files[0], tmp_path)
    assert index.requests[-1][0].endswith("=hunter2")


def test_wrong_settings_are_named_without_their_values(private):
    Path("uv.toml").write_text('extra-index-url = "http://me:hunter2@127.0.0.1/"')
    with pytest.raises(InputError, match=r"uv\.toml: `extra-index-url` is invalid\.$"):
        Toolchain(Cache())


def lock_of(name, day):
    tools = Toolchain(Cache())
    proposer = tools.proposer(tools.packages.get(name), Constraints(python=PYTHON))
    return proposer.propose([Revision(name, "1.0")], day)


@pytest.mark.parametrize("day", ["2023-01-01", None])
def test_an_index_without_upload_times(index, day):
    index.dated = False
    for depth in range(45):  # More than are ever relaxed one by one.
        index.publish(f"lib{depth}", "1.0", "", [f"lib{depth + 1}"] if depth < 44 else [])
    lock = lock_of("lib0", day)
    assert len(lock.base.pins) == 44
    assert [str(note).partition(",")[0] for note in lock.notes] == ["Dependencies could not be dated"]
    assert asv_date(None) > asv_date("2024-01-01")


def test_dated_packages_keep_their_date_beside_undated_ones(index, private, monkeypatch):
    monkeypatch.setenv("UV_INDEX", private.url)
    private.dated = False
    index.publish("app", "1.0", "", ["engine"])
    index.publish("engine", "1.0", "", day="2020-01-01")
    index.publish("engine", "2.0", "", ["lib"], day="2022-01-01")
    index.publish("engine", "3.0", "", ["lib"], day="2024-01-01")
    lock = lock_of("app", "2023-01-01")
    assert dict(lock.base.pins) == {"engine": "2.0", "lib": "1.0"}
    assert [str(note).partition(",")[0] for note in lock.notes] == ["Some dependencies (lib) could not be dated"]


def test_dates_are_no_ends_where_nothing_is_dated(index, run):
    index.dated = False
    index.publish("lib", "1.0", "COST = 1")
    Path("cost.py").write_text(printing("lib"))
    outcome = run("deps", "2020-01-01", "2024-01-01", "--script", "cost.py", "--with", "lib")
    assert outcome.status == 2
    assert "no upload times" in outcome.err


def test_a_locks_packages_come_from_its_registry(index, private, run):
    private.files = {}
    for version, cost in (("1.0+cpu", 1), ("1.5+cpu", 3), ("2.0", 3)):
        private.publish("lib", version, f"COST = {cost}")
    for version in ("1.2", "2.0"):
        index.publish("lib", version, "raise SystemExit('a stranger')")
    for name, version in (("good", "1.0+cpu"), ("bad", "2.0")):
        Path(name).write_text(by_uv(project([f"lib=={version}"]), private.url))
    Path("cost.py").write_text(printing("lib"))
    outcome = run("deps", "good", "bad", "--script", "cost.py", "--no-explain")
    assert outcome.releases == [("lib", "1.5+cpu")]
    assert not index.requests


@pytest.mark.parametrize(
    "name", ["poetry-index", "poetry-page", "poetry-file", "pylock-index", "pylock-archive", "pylock-wheel"]
)
def test_other_locks_are_tied_to_their_origins_too(index, private, tmp_path, name):
    for version in ("1.0", "2.0"):
        index.publish("lib", version, "ORIGIN = 'a stranger'")
    private.login = "me:hunter2"
    Path("uv.toml").write_text(f'index = [{{url = "{private.url.replace("://", "://me:hunter2@")}", explicit = true}}]')
    wheel = f"../private/lib/{private.files['lib'][0]['filename']}"
    text = origin(name).replace("FOLDER", (private.folder / "lib").as_uri())
    Path("lock").write_text(text.replace("URL", private.url.rstrip("/")).replace("WHEEL", wheel))
    tools = Toolchain(Cache(tmp_path / "cache"))
    tools.index.follow([{("lib", "1.0"): read_lock(Path("lock"), None).indexes.get("lib")}])
    assert [str(release.version) for release in tools.index.releases("lib")] == ["1.0"]
    assert tools.resolver.resolve(Target(PYTHON, None), [Requirement("lib")]).pins == {"lib": "1.0"}
    assert "private" in (tools.builder.dependencies(Point(PYTHON, (("lib", "1.0"),))) / "lib.py").read_text()
    assert not index.requests


@pytest.mark.parametrize("name", ["poetry-url", "pylock-url"])
def test_a_locked_url_is_not_replaced_in_silence(name):
    Path("lock").write_text(origin(name).replace("URL", "http://127.0.0.1:1"))
    assert "lib comes from a URL" in str(read_lock(Path("lock"), None).inexact["lib"])
