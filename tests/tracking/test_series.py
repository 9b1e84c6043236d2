import json
import math
import random
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

from bisect_perf.errors import InputError
from bisect_perf.stats.levels import Difference, connected, fit
from bisect_perf.tracking.findings import Repair, repair_of
from bisect_perf.tracking.recorded import read_recorded
from bisect_perf.tracking.rounds import Taken, next_round
from bisect_perf.tracking.series import pattern_of
from histories import NAME, costs, find, record


def steps(series):
    return [(link.after, round(link.estimate.ratio, 2)) for link in series.links if link.confirmed]


def swept(line, asked, compared, rounds, most):
    """The revisions of each group that a sweep adds to those `compared` already."""
    added = []
    while True:
        counts = Counter(key for keys in (*compared, *added) for key in keys)
        taken = Taken(line, {key: counts[key] for key in asked}, [*compared, *added])
        if not (groups := next_round({NAME: taken}, rounds, most)):
            return added
        added += [group.keys for group in groups]


@pytest.mark.parametrize("seed", range(30))
def test_a_sweep_gives_each_revision_its_rounds_and_ties_it_to_its_neighbours(seed):
    coin = random.Random(seed)
    line, rounds, most = [str(key) for key in range(coin.randint(1, 14))], coin.randint(1, 4), coin.randint(2, 5)
    old = line[: coin.randint(0, len(line) - 1)]
    before = swept(old, old, [], rounds, most) if old else []

    added = swept(line, line[len(old) :], before, rounds, most)

    counts = Counter(key for keys in added for key in keys)
    assert all(len(keys) <= most and list(keys) == sorted(keys, key=int) for keys in added)
    assert all(rounds <= counts[key] <= 2 * rounds for key in line[len(old) :])
    assert counts.keys() == {*old[-1:], *line[len(old) :]}
    assert connected([*before, *added])[line[0]] == {*line}
    assert swept(line, line, [*before, *added], rounds, most) == []


def test_distant_revisions_are_tied_about_as_closely_as_neighbours_and_the_intervals_hold():
    coin, line = random.Random(0), [str(key) for key in range(17)]
    groups, covered, margins = swept(line, line, [], 4, 5), [], Counter()
    for _ in range(60):
        truth = [coin.gauss(0, 1) for _ in line]
        loads = [coin.gauss(0, 0.5) for _ in groups]
        rounds = [
            {int(key): truth[int(key)] + load + coin.gauss(0, 0.08) for key in keys}
            for keys, load in zip(groups, loads, strict=True)
        ]
        levels = fit(len(line), rounds, [Difference(3, 4, truth[4] - truth[3] + coin.gauss(0, 0.02), 0.04)])
        for one, other in combinations(range(len(line)), 2):
            error = levels.logs[other] - levels.logs[one] - (truth[other] - truth[one])
            covered.append(abs(error) <= levels.margin(one, other))
            margins[one, other] += levels.margin(one, other) / 60
    assert 0.93 <= sum(covered) / len(covered) <= 0.975
    assert max(margins.values()) < min(math.log(1.2), 1.4 * margins[8, 9])
    assert margins[3, 4] < 0.04


def test_one_round_bounds_nothing():
    assert fit(2, [{0: 0.0, 1: 0.3}], []).margin(0, 1) == math.inf


def test_a_history_survives_a_change_of_host():
    record({NAME: costs(1, 3, 3)}, machine="old", paired=True)
    (series,) = record({NAME: costs(0, 0, 30, 30, 15)}, machine="slow", paired=True).series
    assert steps(series) == [("1.1", 3), ("2.0", 0.5)]
    assert series.between("1.0", "2.0").ratio == pytest.approx(1.5, rel=0.001)
    assert [link.machine for link in series.links] == ["old", "old", "slow", "slow"]
    assert [[*map(str, link.moves)] for link in series.links] == [[], [], [], ["dep 1 → 2"]]


def test_a_second_machine_bends_no_ratio_of_the_first_and_its_own_is_told():
    record({NAME: costs(1, 1, 40, 40, 1)}, machine="first", paired=True)
    (series,) = record({NAME: costs(0, 1, 20)}, machine="another", paired=True).series
    assert [value / series.values["1.0"] for value in series.values.values()] == pytest.approx([1, 1, 40, 40, 1], 0.001)
    assert [{name: round(other.ratio) for name, other in series.elsewhere(link).items()} for link in series.links] == [
        {},
        {"another": 20},
        {},
        {},
    ]


@pytest.mark.parametrize("repeats", [1, 9])
def test_a_new_host_that_ties_in_the_oldest_release_makes_no_step_of_its_other_ratio(repeats):
    record({NAME: costs(1, 1, 4, 4)}, machine="old", paired=True)
    for _ in range(repeats):
        (series,) = record({NAME: costs(1, 0, 0, 2, 2)}, machine="new", paired=True).series
    assert [link.estimate.ratio for link in series.links] == pytest.approx([1, 4, 1, 1], 0.001)
    assert series.between("1.0", "2.0").width < 0.15


def test_a_slowdown_that_only_a_second_machine_has_is_not_hidden():
    record({NAME: costs(1, 1, 1, 1, 1)}, machine="first", paired=True)
    (series,) = record({NAME: costs(0, 1, 3)}, machine="another", paired=True).series
    assert (steps(series), series.links[1].machine) == ([("1.2", 3)], "another")
    assert [link.estimate.ratio for link in series.links] == pytest.approx([1, 3, 1, 1], 0.001)


def test_stretches_that_no_pair_joins_are_not_compared():
    record({NAME: costs(1, 1)}, machine="old", paired=True)
    (series,) = record({NAME: costs(0, 0, 30, 30)}, machine="slow", paired=True).series
    assert (series.is_comparable("1.0", "1.3"), series.between("1.0", "1.3").interval) == (False, (0, None))
    assert (steps(series), series.best) == ([], "1.3")


def test_a_finer_sweep_narrows_a_step_and_keeps_its_finding():
    record({NAME: costs(1, 0, 0, 4)}, paired=True)
    finding = find("a" * 40, "1.0", "1.3", 4, first_bad_release="1.2")
    recorded = record({NAME: costs(1, 1, 4, 4)}, paired=True)
    assert [(link.before, link.after) for _, link in finding.marked(recorded.series)] == [("1.1", "1.2")]


def test_along_a_chain_of_neighbours_an_interval_widens_with_each_link():
    (series,) = record({NAME: costs(1, 2, 4, 8)}, paired=True).series
    one, three = series.between("1.0", "1.1"), series.between("1.0", "1.3")
    assert three.ratio == pytest.approx(8, rel=0.001)
    assert three.width == pytest.approx(one.width * 3**0.5)


@pytest.mark.parametrize(
    ("values", "best"), [((1, 2, 2), "1.0"), ((1, 1.05, 2), "1.1"), ((2, 1, 1.05), "1.2"), ((3, 1, 3, 1, 3), "1.3")]
)
def test_the_best_release_is_the_newest_of_the_cheapest(values, best):
    assert record({NAME: costs(*values)}, paired=True).series[0].best == best


@pytest.mark.parametrize(
    ("values", "repair"),
    [
        ((1, 9, 9, 1), Repair("1.3", "bbbbbbbbb")),
        ((1, 9, 3, 1), Repair("1.3", "bbbbbbbbb")),
        ((1, 9, 9, 3), None),
        ((1, 9, 9, 9), None),
    ],
)
def test_a_repair_gives_the_whole_slowdown_back(values, repair):
    recorded = record({NAME: costs(*values)}, paired=True)
    slowdown, speed_up = find("a" * 40, "1.0", "1.1", 9), find("b" * 40, "1.2", "1.3", 0.3)
    assert repair_of(slowdown.marked(recorded.series), [slowdown, speed_up], recorded.table) == repair


def test_a_repair_is_not_credited_to_a_commit_of_an_earlier_release():
    recorded = record({NAME: costs(1, 9, 0, 1)}, paired=True)
    slowdown, last = find("a" * 40, "1.0", "1.1", 9), find("c" * 40, "1.1", "1.3", 0.5)
    earlier = find("b" * 40, "1.1", "1.3", 0.2, first_bad_release="1.2")
    repair = repair_of(slowdown.marked(recorded.series), [slowdown, earlier, last], recorded.table)
    assert repair == Repair("1.3", last.id)


@pytest.mark.parametrize(
    ("before", "after", "unit", "lead"),
    [
        ([1], [2], "seconds", False),
        ([1], [3], "seconds", True),
        ([3], [1], "seconds", True),
        ([1, 1, 1], [1.5, 3, 3], "seconds", False),
        ([1, 2, 2], [3, 3, 3], "seconds", False),
        ([1], [1.5], "bytes", True),
        ([0], [9], "seconds", False),
        ([0.1], [2], "exponent", False),
    ],
)
def test_unpaired_values_make_a_lead_at_most(before, after, unit, lead):
    (series,) = record({NAME: {"1.0": before, "1.1": after}}, unit).series
    assert (any(link.unconfirmed for link in series.links), steps(series)) == (lead, [])


def test_a_pattern_selects_its_series_alone():
    names = ["b.C.track_x('a|b')", "b.C.track_x('a')", "b.C.track_xy('a|b')"]
    series = {each.name: each for each in record({name: costs(1) for name in names}).series}
    assert [name for name in names if re.search(pattern_of([series[names[0]]]), name)] == names[:1]


@pytest.mark.parametrize("path", ["results/demo/box/pairs.jsonl", "findings/demo/aaaaaaaaa.json"])
def test_a_stored_file_opens_as_an_editor_saved_it_and_a_later_format_is_named(path):
    record({NAME: costs(1, 9)}, paired=True)
    find("a" * 40, "1.0", "1.1", 9)
    clean, text = read_recorded(Path(), "demo"), Path(path).read_text()

    Path(path).write_text(text + "\n", "utf-8-sig", newline="\r\n")
    saved = read_recorded(Path(), "demo")
    assert (saved.findings, saved.series) == (clean.findings, clean.series)

    Path(path).write_text(re.sub(r'"format": \d', '"format": 9', text))
    with pytest.raises(InputError, match=f"{Path(path).name} is not a"):
        read_recorded(Path(), "demo")


def test_a_finding_cannot_link_to_a_script():
    record({NAME: costs(1, 9)}, paired=True)
    find("a" * 40, "1.0", "1.1", 9)
    path = Path("findings/demo/aaaaaaaaa.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"url": "javascript:alert(1)"}))
    with pytest.raises(InputError, match="url"):
        read_recorded(Path(), "demo")
