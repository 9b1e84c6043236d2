"""Turn the text around printed times into keys that stay the same from one version of a package to the next.

Words stay. Versions, paths, hashes and fractions go. An integer stays if it is named as a size (`n=100`), or
if it is needed to tell rows apart and is in every row a round number, such as a person would choose.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

RESULT = re.compile(
    r"loss|err|error|acc|accuracy|score|result|value|residual|norm|checksum|found|count|converged|success"
    r"|speedup|ratio|version|reward|energy|lr|mse|rmse|memory|pid",
    re.IGNORECASE,
)
_SIZE = re.compile(r"[ndlkm]|size|dim|length|depth|width|order|degree|lmax|shape|\w+_size", re.IGNORECASE)
_COUNTER = re.compile(
    r"i|it|iter|iteration|call|run|step|epoch|trial|rep|repeat|repetition|round|loop|pass|attempt",
    re.IGNORECASE,
)
_FILLER = {"in", "took", "takes", "for", "at", "is", "was", "of", "after"}
_TOKEN = re.compile(
    r"""
      (?<!\w)(?:~?/|[A-Za-z]:\\)[^\s/]\S*+                         # a path
    | 0x[0-9a-f]++ | (?=[a-f]{0,39}\d)[0-9a-f]{7,40}+\b(?<!\d{7})  # an address or a hash
    | (?<=[a-z])-\d++\.[\w.+]++ | v?\d++\.\d[\w.+-]*+              # a version or a fraction
    | (?:nan|inf)\b | \d++e-\d++ | \d++%
    | (?P<integer>\d++(?:[,_]\d{3}\b|x\d++|e\+?\d++|[kKM]\b)*+)(?P<total>/\d++)?
    | (?P<word>[^\W\d]\w*+)(?P<equals>\ ?=\ ?)?
    """,
    re.VERBOSE,
)

Position = tuple[int, int]
"""Where an integer stands in a label: after how many words, and after how many integers since the last word."""


@dataclass(frozen=True)
class Integer:
    text: str
    name: str
    assigned: bool
    counts_calls: bool

    @property
    def is_round(self) -> bool:
        if not self.text.isdecimal():
            return True
        return len(self.text.rstrip("0")) <= 2 or int(self.text).bit_count() == 1


@dataclass(frozen=True)
class Label:
    words: tuple[str, ...]
    integers: dict[Position, Integer]

    @classmethod
    def parse(cls, text: str) -> "Label":
        words: list[str] = []
        integers: dict[Position, Integer] = {}
        name, assigned, run = "", False, 0
        for token in _TOKEN.finditer(text):
            is_result = RESULT.fullmatch(name)
            if word := token["word"]:
                if not (is_result and (assigned or word in ("True", "False"))):
                    words.append(word)
                name, assigned, run = word, bool(token["equals"]), 0
                continue
            if token["integer"] and not is_result:
                counts_calls = bool(token["total"] or _COUNTER.fullmatch(name))
                integers[len(words), run] = Integer(token["integer"], name, assigned, counts_calls)
                run += 1
            name, assigned = "", False
        return cls(tuple(words), integers)

    def spell(self, sizes: set[Position]) -> str:
        after: dict[int, str] = defaultdict(str)
        for place, integer in self.integers.items():
            if place in sizes:
                after[place[0]] += ("=" if integer.assigned else " ") + integer.text
        parts = (after[0] + "".join(f" {word}{after[n]}" for n, word in enumerate(self.words, 1))).split()
        while parts and parts[-1].lower() in _FILLER:
            parts.pop()
        return " ".join(parts)


@dataclass(frozen=True)
class LabelKey:
    text: str
    numbered: bool


def named_sizes(text: str) -> Iterator[str]:
    """Find the sizes that `text` names, such as `n=100`."""
    for integer in Label.parse(text).integers.values():
        if integer.assigned and _SIZE.fullmatch(integer.name):
            yield f"{integer.name}={integer.text}"


def keys_for(labels: Sequence[Label]) -> list[LabelKey]:
    """A key for each label. Labels with the same words are rows, and show what their integers mean."""
    rows: dict[tuple[str, ...], list[Label]] = defaultdict(list)
    for label in labels:
        rows[label.words].append(label)
    meanings = {words: _sizes_and_numbering(alike) for words, alike in rows.items()}
    return [LabelKey(label.spell(meanings[label.words][0]), meanings[label.words][1]) for label in labels]


def _sizes_and_numbering(rows: list[Label]) -> tuple[set[Position], bool]:
    shared = [place for place in rows[0].integers if all(place in row.integers for row in rows)]
    columns = {place: [row.integers[place] for row in rows] for place in shared}
    sizes = {place for place, column in columns.items() if _SIZE.fullmatch(column[0].name)}
    counters = {place for place in columns.keys() - sizes if _numbers_calls(columns[place], rows[0])}

    known = [tuple(row.integers[place].text for place in sizes | counters) for row in rows]
    for place, column in columns.items():
        refined = [(*so_far, integer.text) for so_far, integer in zip(known, column, strict=True)]
        if len(set(refined)) > len(set(known)) and all(integer.is_round for integer in column):
            sizes.add(place)
            known = refined
    return sizes, bool(counters)


def _numbers_calls(column: list[Integer], row: Label) -> bool:
    texts = [integer.text.lstrip("0") or "0" for integer in column]
    consecutive = any(texts == [str(start + n) for n in range(len(texts))] for start in (0, 1))
    return column[0].counts_calls or (consecutive and not column[0].assigned and (len(texts) >= 5 or not row.words))
