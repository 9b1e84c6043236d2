"""All the credentials here are made up."""

import json
import random
import shlex
import string
import subprocess
import sys
import time

import pytest

from bisect_perf.system.text import printable, redact, redact_json, redact_words, tail

PLAIN, MIXED, HEX = "sword" + "fish", "hunter2" * 2, "0f3a9c1e" * 5
RANDOM = "Qw1eR2tY3u" + "Zy8xW6vU4t" + "aB3dE5gH7j"


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("password = '%s'", PLAIN),
        ("password = '%s'", "correct horse " + "battery"),
        ('api_key: str | None = "%s"', PLAIN),
        ("connect(host='db', passwd=b'%s')", PLAIN),
        ('SECRET_KEY = (\n    "%s"\n)', PLAIN),
        ("{'clientSecret': '%s'}", PLAIN),
        ('"{\\"password\\": \\"%s\\"}"', PLAIN),
        ("os.environ['WANDB_API_KEY'] = '%s'", HEX),
        ("os.environ.setdefault('HF_TOKEN', '%s')", PLAIN),
        ("login(token='%s')", MIXED),
        ("wandb.login(key='%s')", HEX),
        ("run(['train', '--api-key', '%s'])", PLAIN),
        ("get(url, auth=('me', '%s'))", PLAIN),
        ("%%env HF_TOKEN=%s", PLAIN),
        ("%%env MY_TOKEN %s", PLAIN),
        ("export PGPASSWORD=%s", PLAIN),
        ("connect('host=db password=%s user=me')", PLAIN),
        ("train --api-key %s --steps 3", PLAIN),
        ("train --password '%s'", "two " + "words"),
        ("train --token=%s", PLAIN),
        ("curl -u me:%s host", PLAIN),
        ("curl -H 'X-Api-Key: %s'", MIXED),
        ("{'Authorization': 'Basic %s'}", "bWU6" + "cHc="),
        ("sent Bearer %s", MIXED),
        ("https://host/x?a=1&sig=%s&b=2", PLAIN),
        ("https://host/api/webhooks/1/%s", RANDOM),
        ("client = Client('%s')", "sk-" + RANDOM),
        ("login('%s')", "hf_" + "abcdefghij" * 3 + "klmn"),
        ("denied for %s.", "ghp_" + "a1" * 18),
        ("denied for %s.", "AKIA" + "ABCD1234" * 2),
        ("denied for %s", "eyJ" + "hbgcioijiuzi1nij9abc.eyjzdwiioiixin0.c2lnbmf0dxjl"),
        ("-----BEGIN RSA " + "PRIVATE KEY-----%s\n-----END", "\n" + "a" * 64 + "\nbb=="),
    ],
)
def test_a_credential_is_masked_and_nothing_around_it(line, secret):
    assert redact(line % secret) == redact(line % "***") == line % "***"


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        (f"postgresql://app:{PLAIN}@db/shop", "postgresql://db/shop"),
        (f"postgresql://app:{PLAIN}/x@db/shop", "postgresql://db/shop"),
        (f"redis://:{PLAIN}@db", "redis://db"),
        (f"git+https://{PLAIN}@host/demo@abc", "git+https://host/demo@abc"),
        (f"git+ssh://git:{PLAIN}@host/demo@abc", "git+ssh://git@host/demo@abc"),
    ],
)
def test_an_address_loses_its_login_and_still_leads_there(address, shown):
    assert redact(address) == shown


@pytest.mark.parametrize(
    "text",
    [
        "dict(tokenizer='bert-base-uncased', eos_token='<|endoftext|>', max_tokens=512)",
        'token = "identifier"; key = "layer_0/kernel"; forward_pass = "conv2d_3x3"',
        "if token == 'float32_literal': password = getpass('Password: ')",
        "def f(password: str, api_key=None, key: jax.Array = key0, secret: uint32 = 0): pass",
        "connect(password=password, api_key=args.key, token=tokens[0], secret=load())",
        "columns = ['user', 'password', 'email']; parser.add_argument('--password', '-p')",
        "{'Authorization': f'Bearer {token}'}, f'https://{user}:{password}@host', 'Bearer authentication'",
        "train --api-key $API_KEY --max-token 100000 --no-password data.csv PWD=/home/me2/work",
        "ssh://git@host:2222/demo.git git@host:me/demo.git https://host:8443/demo@v1",
        f"{HEX} --hash=sha256:{HEX} sha256={RANDOM} sha384-{RANDOM} cache_key='{HEX}'",
        f"/tmp/{RANDOM}/x.py data/{RANDOM}.npy tests/test_a.py::test_b[{RANDOM}]",
        "tests/test_login.py::test_password: 1.25 s",
        "Qwen2VLForConditionalGeneration GPT2LMHeadModelWithValueHead e3nn_jax_linear.HaikuLinear.track_grad_x_run(2)",
        "jaxlib-0.4.38.dev20241201+cuda12-cp311-cp311-manylinux2014_x86_64.whl tiktoken==0.7.0 secret==1.0",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_most_random_words_are_masked_though_nothing_names_them():
    draw = random.Random(0)
    words = ["".join(draw.choices(string.ascii_letters + string.digits, k=40)) for _ in range(1000)]
    assert sum(redact(word) == "***" for word in words) > 950


def test_a_command_is_masked_word_by_word_and_stays_a_command():
    words = ["--api-key", "%s", "db.password=%s", "--stmt", "f(password='%s')", "--tokenizer", "gpt2-medium"]
    shown = redact_words([word.replace("%s", f"{PLAIN} (1)") for word in words])
    assert shown == [word.replace("%s", "***") for word in words]
    assert shlex.split(redact(shlex.join(shown))) == shown


def test_json_is_masked_in_keys_and_by_keys():
    data = {f"https://me:{PLAIN}@host": [{"HF_TOKEN": PLAIN, "runs": 3}]}
    assert json.dumps(redact_json(data)) == '{"https://host": [{"HF_TOKEN": "***", "runs": 3}]}'


def test_neither_a_colour_nor_a_cut_hides_a_credential():
    assert PLAIN not in printable(f"password = \x1b[33m'{PLAIN}'\x1b[0m")
    assert PLAIN not in tail(f"{'.' * 275} https://me:{PLAIN}{PLAIN}@host")


@pytest.mark.parametrize("piece", ["a", "key", "key=", "key: ", "key='", "://a:", "-", " ", "sk-", "eyJ"])
def test_a_long_line_is_quick(piece):
    redact(HEX)
    started = time.process_time()
    redact(piece * 20_000)
    assert time.process_time() - started < 2


def test_the_scanner_is_not_imported_for_help():
    code = "import sys; from bisect_perf import cli; cli.run(['--help']); sys.exit('detect_secrets' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
