"""Finding credentials in text, for `text.redact`.

detect-secrets knows the formats of many services. The rules here cover what has no format of its own. Source code
passes through them too, so a name as common as `token` or `key` is not enough: its value must look the part.
"""

import re
from functools import cache
from importlib import import_module

MASK = "***"

# These of detect-secrets' plugins match a credential by its own shape. The others also match ordinary code.
_PLUGINS = (
    *("aws", "azure_storage_key", "discord", "github_token", "gitlab_token", "jwt", "mailchimp", "openai"),
    *("pypi_token", "sendgrid", "slack", "square_oauth", "stripe", "telegram_token", "twilio"),
)
_HUGGING_FACE = re.compile(r"hf_[A-Za-z0-9]{30}")
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----)(?=(?:.|\n){0,200}?[\w+/]{40})(?:[\s'\"\\+/=\w:,]|-(?!-))*[\w=]"
)

_LOGIN = re.compile(r"""(?<=://)(?:[^/\s"]+@|[\w.%+-]+:(?!\d+[/?#]|/)[^\s"'@]{1,200}@)""")
_PLACEHOLDER = re.compile(r"\$[A-Za-z_]+|\$?\{.*\}|\$\(.*|<.*>|\[.*\]|%s|None|True|False|[\W_]*")

_NAME = r"(?<![\w-])(?P<name>[\w-]*(?i:token|key|secret|pass(?:word|wd|phrase)?|pwd|auth|credentials?|cookie))"
_CERTAIN = re.compile(
    r"(?i)(secret|pass(word|wd|phrase)|(api|access|secret|private|account|auth)[_-]?key|(db|sql|user)[_-]?(pass|pwd)"
    r"|(api|access|auth|bearer|refresh|session|hf|hub|gh|gitlab)[_-]?token)$"
)
_QUOTED = r"""[rbuf]{0,2}(?P<quote>\\?(?:"{3}|'{3}|["']))(?P<value>(?:\\.|[^\\\n])*?)(?P=quote)"""
_BARE = r"""(?P<value>[^\s'"`=(\[{-][^\s'"`,()\[\]]*+)"""
_IN_CODE = [
    # name = "…", name: str = "…", "name": "…", environ["NAME"] = "…"
    re.compile(rf"""{_NAME}(?:\\?["']\]?)?[ \t]*(?::[\w\[\]|., ]{{1,40}}=|:=|[:=])(?:\s*\()?\s*{_QUOTED}"""),
    # setdefault("NAME", "…"), ["--name", "…"]
    re.compile(rf"""(?:\(\s*["'](?=[A-Z_\d]+["'])|["'](?=--)){_NAME}["'],\s*(?:default=)?(?!["']-){_QUOTED}"""),
    # A header or YAML. An annotation looks the same, but for the digit.
    re.compile(rf"(?!key:){_NAME}: +(?=[^\s,]*\d)(?=[^\s,]*[A-Za-z]{{2}})(?!\w*(?:int|float)\d){_BARE}(?![,()\[\]])"),
]
_IN_SHELL = [
    # A keyword argument looks the same, but for what follows its value.
    re.compile(
        rf"{_NAME}=(?![rbuf]{{1,2}}['\"]|[\w.]+[,()\[\]]|[A-Za-z_.]+\.(?P=name)\b)(?P<value>[^\s'\"`=(\[{{][^\s'\"`&;]*)"
    ),
    re.compile(rf"(?:%(?:set_)?env +|(?=--(?!no-))){_NAME}(?: +|(?: += *))(?!=){_BARE}"),
    re.compile(rf"(?=--){_NAME} +{_QUOTED}"),
]
_WHATEVER_THE_VALUE = [
    re.compile(r"(?i)[?&][\w-]*(?:token|key|secret|password|signature|sig)=(?P<value>[^&\s'\"`]+)"),
    re.compile(r"""(?i)authorization["']?\]? *[:=] *["']?(?:basic|bearer|token) +(?P<value>[\w.~+/=-]+)"""),
    re.compile(r"\bBearer +(?![a-z]{1,15}\b(?![.~+/=-]\w))(?P<value>[\w.~+/=-]{8,})"),
    re.compile(r"""(?<!\S)(?:-u|--user)[ =]["']?[A-Za-z][\w.@-]*:(?!:)(?P<value>[^\s'"]+)"""),
    re.compile(r"""(?:\bauth ?= ?|BasicAuth)\(["'][^"'\n]*["'], *["'](?P<value>[^"'\n]+)"""),
]

_WEB_ADDRESS = re.compile(r"""https?://[^\s'"]+""")
_LONG_WORD = re.compile(r"[\w-]{20,}")
# Not a part of a path, a dotted name or a test's id, and not a digest that says so.
_LONE_WORD = re.compile(r"(?<![\w/.+-])(?<!::)(?<!\w\[)(?<!sha\d{3}[=:])(?!/|sha\d)[\w+/-]{24,}+=*(?!\.\w|\()")


def is_secret(name: str, value: str, *, in_shell: bool = False) -> bool:
    """Whether a literal that is given to this name is a credential. A parser's tokens are seldom given in a shell."""
    if not re.fullmatch(_NAME, name) or _PLACEHOLDER.fullmatch(value) or value.lower() == name.lower():
        return False
    if _CERTAIN.search(name):
        return True
    if " " in value or value.startswith(("/", "./", "~/")) or re.search("(?i)(cache|public).?key", name):
        return False
    if name.lower().endswith("token") and in_shell:
        return len(value) >= 6 and not value.isdigit()
    if name.lower().endswith(("key", "pass")):  # These are a dict's, a PRNG's or a compiler's more often than not.
        return any(re.search(r"\d", run) and not run.isdigit() for run in re.findall(r"[^\W_]{14,}", value))
    mixed = len(value) >= 8 and re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return bool(mixed or re.search("[A-Za-z]{20}", value))


def _looks_random(word: str) -> bool:
    """It has a long run of both cases that is not made of words. A hash or a digest in hex has one case."""
    for run in re.findall("[A-Za-z0-9]{20,}", word):
        fewest = min(sum(map(str.isupper, run)), sum(map(str.islower, run)))
        in_words = sum(map(len, re.findall("[A-Z][a-z]{2,}|[a-z]{4,}|[A-Z]{7,}", run)))
        if fewest >= 0.2 * len(run) and in_words < 0.62 * len(run):
            return True
    return False


@cache
def _known_formats() -> list[re.Pattern[str]]:
    """Only the detectors' patterns are used, so no credential is sent to its service to be verified."""
    from detect_secrets.plugins.base import RegexBasedDetector  # It is slow to import.

    for name in _PLUGINS:
        import_module(f"detect_secrets.plugins.{name}")
    detectors = (each for each in RegexBasedDetector.__subclasses__() if each.__module__.endswith(_PLUGINS))
    patterns = [_HUGGING_FACE, *(pattern for each in detectors for pattern in each().denylist)]
    # A repeat with no bound would take quadratic time on a long line.
    bounded = ((each.pattern.replace("]*", "]{0,200}"), each.flags) for each in patterns)
    return [re.compile(rf"(?<![A-Za-z0-9])(?:{pattern})[\w-]*", flags) for pattern, flags in bounded]


def _without_login(match: re.Match[str]) -> str:
    """Over ssh the user is no secret, and is needed. Elsewhere it may be a token."""
    user, colon, password = match[0].removesuffix("@").partition(":")
    if (password or not colon) and _PLACEHOLDER.fullmatch(password or user):
        return match[0]
    return f"{user}@" if match.string.endswith(("ssh://", "ssh+git://", "sftp://"), 0, match.start()) else ""


def _without_value(match: re.Match[str]) -> str:
    if "name" in match.re.groupindex:
        is_found = is_secret(match["name"], match["value"], in_shell=match.re in _IN_SHELL)
    else:
        is_found = not _PLACEHOLDER.fullmatch(match["value"])
    start, end = (place - match.start() for place in match.span("value"))
    return match[0][:start] + MASK + match[0][end:] if is_found else match[0]


def _without_random(match: re.Match[str]) -> str:
    return MASK if _looks_random(match[0]) else match[0]


def masked(text: str) -> str:
    text = _PRIVATE_KEY.sub(rf"\1{MASK}", _LOGIN.sub(_without_login, text))
    for pattern in (*_WHATEVER_THE_VALUE, *_IN_CODE, *_IN_SHELL):
        text = pattern.sub(_without_value, text)
    if not _LONG_WORD.search(text.replace("/", "_").replace("+", "_")):
        return text
    for pattern in _known_formats():
        text = pattern.sub(MASK, text)
    text = _WEB_ADDRESS.sub(lambda address: _LONG_WORD.sub(_without_random, address[0]), text)
    return _LONE_WORD.sub(_without_random, text)
