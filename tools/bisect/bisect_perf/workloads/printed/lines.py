"""Find the times and rates in one printed line, and the text that labels each.

A comma in a number is decimal, unless it can group thousands. Then `1,234 s` is read as decimal, `1,234 it/s`
as grouped, and `1,234 ms`, which is as likely either, not at all. A zero reads as half its last digit.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bisect_perf.workloads.printed.labels import Label, named_sizes

_SPELLINGS = {
    1e-9: "ns nsec nsecs nanosecond nanoseconds",
    1e-6: "us µs \N{GREEK SMALL LETTER MU}s usec usecs µsec microsecond microseconds",
    1e-3: "ms msec msecs millis millisecond milliseconds",
    1.0: "s sec secs second seconds Sec Seconds",
    60.0: "min mins minute minutes",
    3600.0: "hr hrs hour hours",
}
UNITS = {name: seconds for seconds, names in _SPELLINGS.items() for name in names.split()}
_LONGEST = 1e6  # A larger number of seconds is a timestamp, not a duration.
_MOST_NUMBERS = 40  # A line with more numbers than this is a dump of data.

_UNIT = rf"(?:{'|'.join(UNITS)})(?![\w=])"
NUMBER = r"(?:[0-9]{1,20}+(?:[.,][0-9]{1,30}+){0,4}+|\.[0-9]{1,30}+)(?:[eE][-+]?[0-9]{1,2}+)?+"
_PLUS_MINUS = r"\ ?(?:±|\+/?-)\ ?"
_PER_SECOND = r"(?:/|\ per\ |_per_)(?:s|sec|second)\b"
_QUANTITY = re.compile(
    rf"""
    (?<![\w.+-])(?<!\d[,:/])
    (?: (?P<clock>(?:\d|00):[0-5]\d:[0-5]\d(?:\.\d{{1,9}})?)(?![\d:])
      | (?=\d{{1,3}}\ ?[hm]) (?:(?P<hours>\d{{1,3}})\ ?h\ ?)? (?:(?P<minutes>\d{{1,3}})\ ?m(?:in(?:ute)?s?)?,?\ ?)?
        (?(minutes)|(?(hours)|(?!))) (?P<seconds>\d\d?(?:\.\d{{1,9}})?)\ ?s(?:ec(?:ond)?s?)?\b
      | (?P<number>{NUMBER}) (?:{_PLUS_MINUS}{NUMBER}\)?)?
        (?: \s{{0,3}}(?P<inverse>s/it)\b
          | \s{{0,3}}(?!(?:[kcm]?m|rad)/)(?P<rate>[A-Za-z]{{1,20}}+{_PER_SECOND})
          | \s{{0,3}}[(\[]?(?P<unit>{_UNIT})(?!\ ?[:=]\ ?\d|\ \d[\d.]*+\ ?{_UNIT})
          | (?![\w%]) )
    )
    (?:\ ?\(?{_PLUS_MINUS}{NUMBER}(?:\ ?{_UNIT})?)?
    """,
    re.VERBOSE,
)
_TIMEIT_ASIDE = re.compile(r"\(mean ± std[^()]{0,80}\)|(?<![\d,])[\d,]++ loops?, best of \d++:| per loop\b")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})++(?:\.\d++)?")
_VERSION = re.compile(r"(?:[\w.]++:? ){0,3}v?(?:\d++\.\d++\.\w[\w.+]*+|[1-9]\d?\.\d|3\.1\d|20\d\d\.\d\d?)")

# These look at the clause just before a number.
_UNIT_IN_LABEL = re.compile(
    rf"(?:[(\[_]|\bin |time )({_UNIT})[)\]]?$|\b({_UNIT})(?:/| per )\w++$"
    rf"|[(\[]({_UNIT})[)\]]|^(?!s$|min|second$)({_UNIT})$"
)
_RATE_IN_LABEL = re.compile(rf"[a-z]{_PER_SECOND}[)\]]?$|\b(?:fps|throughput)$", re.IGNORECASE)
_TIME_WORD = r"(?:time|timing|runtime|walltime|elapsed|duration|latency|took|taken)"
_CALLED_A_TIME = re.compile(
    rf"(?<![a-z]){_TIME_WORD}(?: is| was)?$|\b{_TIME_WORD} (?:for|to|of|per|with|without|using|spent)\b",
    re.IGNORECASE,
)
_NOT_A_COST = re.compile(
    r"(?<![a-z])(?:eta|remaining|timeout|limit|budget|sleep|sleeping|retrying|std|stdev|stddev|dev|deviation"
    r"|t0|t1|simulated|time ?step|(?:start|end|final|current|simulation)[ _]time"
    r"|(?:start|finish|end)ed at)(?: of| in| for)?$|[<>]$",
    re.IGNORECASE,
)

# `t=2.5 s` is the clock of a simulation, while `T: 2.5 s` and `dt: 2.5 s` are how people label what they timed.
_SIMULATED = re.compile(r"(?<![A-Za-z])d?t ?= ?$")

# These look at what follows one.
_AMOUNT_OF = re.compile(r" (?:of (?!(?:CPU|wall|user|system|real)\b)|long\b|ago\b)")
_COUNTS_SOMETHING = re.compile(rf" ?(?!(?:for|with|on|in|to)\b)[A-Za-z×%]++(?![\w:=]| [\d=]| {_TIME_WORD}\b)")
_QUALIFIER = re.compile(r"\s*+(?:for|with|on|using|to)\b[^,;(]*+")


@dataclass(frozen=True)
class PrintedTime:
    """A time in seconds, or a rate per second. A summary is one from `timeit`, which stands for many calls."""

    label: Label
    value: float
    line: str
    rounding: float
    is_rate: bool = False
    is_summary: bool = False
    is_bare: bool = False


def times_in(text: str, line: str) -> Iterator[PrintedTime]:
    """The times in `text`, which is `line` without its logging prefix."""
    text, asides = _TIMEIT_ASIDE.subn("", text)
    quantities = list(_QUANTITY.finditer(text))
    if len(quantities) > _MOST_NUMBERS:
        return
    values, gaps = [], []
    gap_start = clause_start = 0
    for match in quantities:
        # An integer may be part of the label, as in "time for 100 steps: 0.4".
        before = text[max(clause_start, match.start() - 80) : match.start()]
        clause = re.split(r"[,;|]", before.rstrip(" \t:="))[-1].strip()
        value = _value(match, clause)
        if value or not match[0].isdecimal():
            clause_start = match.end()
        if value:
            is_other = _NOT_A_COST.search(clause) or _SIMULATED.search(before) or _AMOUNT_OF.match(text, match.end())
            values.append(None if is_other else (*value, _rounding_of(match, value[0])))
            gaps.append(text[gap_start : match.start()])
            gap_start = match.end()
    if values:
        for read, label in zip(values, _labels([*gaps, text[gap_start:]]), strict=True):
            if read:
                number, is_rate, rounded = read
                yield PrintedTime(Label.parse(label), number, line, rounded, is_rate, is_summary=asides > 0)


def rounding(text: str) -> float:
    """Half of a printed number's last digit, as a share of the number. A zero is read as that half."""
    digits = re.sub(r"\D", "", text.lower().partition("e")[0])
    return 0.5 / (int(digits) or 0.5)


def _rounding_of(match: re.Match[str], value: float) -> float:
    if match["number"]:
        return rounding(match["number"])
    decimals = (match["clock"] or match["seconds"]).partition(".")[2]
    return 0.5 / 10.0 ** len(decimals) / value


def bare_time(text: str, unit: float = 1.0) -> float | None:
    """`text` in seconds, if it is a number with a fraction and nothing else."""
    if not re.fullmatch(NUMBER, text) or text.isdecimal() or text == "0.0":
        return None
    return _seconds(text, unit)


def is_version(text: str) -> bool:
    """Whether `text` is `1.2.3`, `jax 0.4.31`, or a number such as `3.2` that is likelier a version."""
    return bool(_VERSION.fullmatch(text))


def _value(match: re.Match[str], clause: str) -> tuple[float, bool] | None:
    """The quantity in seconds or per second, and whether it is a rate."""
    number, is_rate = match["number"], False
    if match["clock"]:
        hours, minutes, seconds = match["clock"].split(":")
        whole = 3600 * int(hours) + 60 * int(minutes)
        is_duration = len(hours) == 1 or _CALLED_A_TIME.search(clause) or match[0] == match.string
        value = (whole + float(seconds) or _number(seconds)) if is_duration else None
    elif match["seconds"]:
        value = 3600 * int(match["hours"] or 0) + 60 * int(match["minutes"] or 0) + float(match["seconds"])
    elif match["unit"]:
        value = _seconds(number, UNITS[match["unit"]])
    elif match["inverse"]:
        each = _seconds(number, 1.0)
        value, is_rate = each and 1 / each, True
    elif match["rate"]:
        value, is_rate = _number(number, grouped=True), True
    elif _COUNTS_SOMETHING.match(match.string, match.end()) or match.string.startswith(":", match.end()):
        value = None
    elif _RATE_IN_LABEL.search(clause):
        value, is_rate = _number(number, grouped=True), True
    elif unit := _UNIT_IN_LABEL.search(clause):
        value = _seconds(number, UNITS[unit[unit.lastindex or 0]])
    else:
        value = bare_time(number) if _CALLED_A_TIME.search(clause) else None
    return (value, is_rate) if value else None


def _seconds(text: str, unit: float) -> float | None:
    ambiguous = text.count(",") == 1 and "." not in text and _GROUPED.fullmatch(text)
    if ambiguous and unit < 1:
        return None
    number = _number(text, grouped=not ambiguous)
    return number * unit if number and number * unit < _LONGEST else None


def _number(text: str, grouped: bool = False) -> float | None:
    if grouped and _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    elif re.fullmatch(r"\d{1,3}(?:\.\d{3})++,\d++", text):
        text = text.replace(".", "")
    mantissa, _, exponent = text.replace(",", ".").lower().partition("e")
    if mantissa.count(".") > 1:
        return None
    return (float(mantissa) or 0.5 / 10.0 ** len(mantissa.partition(".")[2])) * 10.0 ** int(exponent or 0)


def _labels(gaps: list[str]) -> list[str]:
    """A label for each time in a line, from the text before, between and after them."""
    first, *between, last = gaps
    if not re.search(r"\w", first):  # "0.3 s compile, 0.1 s run"
        return [re.split(r"[,;]", gap)[0] for gap in gaps[1:]]
    qualifier = _QUALIFIER.match(last)
    tail = qualifier[0] if qualifier else " ".join(named_sizes(last))
    heading = re.match(r".*(?:[:,|]| - )", first.rstrip(" \t:="))  # "sort: mean 2 ms, best 1 ms"
    head = heading[0] if heading else " ".join(named_sizes(first))
    return [f"{first} {tail}", *(f"{head} {gap} {tail}" for gap in between)]
