"""Do the tests notice a broken verdict? Breaks a copy of the product in one place at a time, and runs them.

python tools/evaluate/mutations.py [NUMBER ...]

Each mutation names the tests that should notice, so that the whole takes minutes. One whose text is no longer in its
file is an error: move it to where that rule now lives.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
STATS, SEARCH, UNTIDY = "stats", "search/test_search.py -k 'not calibration'", "search/test_untidy.py"
VERDICT, FILES, SCRIPTS = "pipeline/test_verdict.py", "measure/test_isolation.py", "workload_kinds/test_scripts.py"
FAILURES, CHECKOUT = "probe/test_swallowed_errors.py", "history/test_checkout.py"
ECONOMY, TOGETHER = "search/test_economy.py -k 'not calibration'", "measure/test_timing.py"
GUILT, VETO = "search/test_guilt.py -k 'not calibration'", "search/test_veto.py"

MUTATIONS = [
    ("reduce/sameness.py", '"broken" in found or ', "", "reduce -k less"),
    ("reduce/sameness.py", "if shared - patched.functions and", "if False and", "reduce -k less"),
    ("explain/flags.py", 'found[benchmark].verdict == "slower" and ', "", "explain -k confirmed_to_help"),
    ("stats/e_values.py", "return 2 * (_HELD_BACK", "return 2.1 * (_HELD_BACK", STATS),
    ("stats/e_values.py", "shifted = value - side * self._smallest", "shifted = value", STATS),
    ("stats/thresholds.py", "CONFIRMED * (failures + 1) * (failures + 2) / 2", "CONFIRMED", STATS),
    (
        "stats/thresholds.py",
        "max(DIFFERENT, benchmarks / FALSE_ALARMS)",
        "DIFFERENT",
        "commands/test_gate.py -k budget",
    ),
    ("search/compare.py", 'self._best["slower"] >= self._proof', 'self._best["slower"] >= 2', UNTIDY),
    ("search/compare.py", "else RULED_OUT):", "else 1):", UNTIDY),
    ("search/compare.py", "return is_run_time and self", "return self", f"{ECONOMY} -k one_program"),
    ("search/steps.py", "if span.points[-1] != self._findings.whole.points[-1]:", "if False:", "commands -k gone_at"),
    ("advice/constraints.py", "if rise >= margin:", "if False:", "commands -k no_constraints"),
    ("search/compare.py", "if change.ratio >= noticeable and", "if True or", SEARCH),
    ("search/compare.py", "if any(map(self._over_limit, called_fast)):", "if False:", UNTIDY),
    ("search/compare.py", "self._evidence.failures(point, self._benchmark)[-1:]", "()", UNTIDY),
    ("search/compare.py", "against_a_tail(*self._logs(), self._smallest) < proof", "False", UNTIDY),
    ("search/compare.py", "evidence.coin.choice(pair) if by_coin", "pair[self._taken % 2] if by_coin", UNTIDY),
    ("search/compare.py", "{} if self._any_slower() else {n", "{} if True else {n", UNTIDY),
    ("search/steps.py", 'items() if each.verdict == "slower" and', "items() if", UNTIDY),
    ("search/steps.py", " and not evidence.cleared:", ":", UNTIDY),
    ("search/ends.py", "self._comparing.demand(name, proof * len(self._benchmarks))", "pass", ECONOMY),
    ("search/findings.py", "bool(largest) and benchmark not in largest", "True", ECONOMY),
    ("search/veto.py", "if programs_differ and size / 2 <= rise <= most:", "if programs_differ:", VETO),
    ("search/steps.py", "evidence.cleared += 1", "pass", UNTIDY),
    ("search/ends.py", "not (yield from self._still_look_slower())", "False", ECONOMY),
    ("search/ends.py", "if searching or self._is_implied(name)", "if True", ECONOMY),
    ("search/compare.py", "may_fork = bool(self._main) and", "may_fork =", ECONOMY),
    (
        "search/pairing.py",
        "sample.value / (sample.reference / self._levels[sample.benchmark])",
        "sample.value",
        ECONOMY,
    ),
    ("measure/forks.py", "parent.children >= _CONFIRMING_CHILDREN", "False", f"{TOGETHER} -k renews"),
    ("probe/turns.py", " and used.busy >= 0.75 * own", "", f"{TOGETHER} -k sleeping"),
    ("search/reversals.py", "span, rest in edits:", "span, rest in edits[:1]:", GUILT),
    ("search/guilt.py", "findings.mended.add(key)", "pass", GUILT),
    ("search/guilt.py", 'if there == "gives back" else "no test"', 'if True else "no test"', GUILT),
    ("search/remainder.py", "if not mended or goal.sign", "if True or goal.sign", GUILT),
    ("search/veto.py", "if shown[change] is False or taken == _MOST_RUNS:", "if False:", VETO),
    ("search/veto.py", "objects = self._cost_objects(pair, name)", "objects = False", VETO),
    ("search/veto.py", "noted if self._settings.chosen else doubted", "noted", VETO),
    ("search/veto.py", "[2] + fallen >= claimed / 2", "[2] >= claimed / 2", VETO),
    ("search/compare.py", "if all(map(self._lacks_digits, verdicts)):", "if False:", VETO),
    ("search/evidence.py", "return self._rejected.isdisjoint(points)", "return True", VETO),
    ("search/evidence.py", " if id(sample) not in self._trials", "", VETO),
    ("search/evidence.py", "endings[0] not in endings[1:]", "False", VETO),
    ("search/locate.py", "step_odds(fast, slow, self._evidence.settings.smallest) > 0", "True", VETO),
    ("stats/ratios.py", "40 * below", "10 * below", STATS),
    ("lines/undoing.py", "not all(map(is_unchanged, self.others))", "False", "lines/test_undoing.py"),
    ("search/findings.py", "if step.pair not in history.get(c.benchmark, [step.pair])", "if True", UNTIDY),
    ("search/findings.py", "if plain or dropped or not self.has_culprit(benchmark)", "if False", UNTIDY),
    ("search/evidence.py", "objection(sample, self.settings.slow_end)", "False", VETO),
    ("search/evidence.py", "1 / value if sample.higher_is_better else value", "value", "workload_kinds -k lower_rate"),
    ("search/evidence.py", "sample.printed.among not in counts", "False", f"{VERDICT} -k doubt"),
    ("pipeline/verdict.py", '"inconclusive" if doubts else "no-change"', '"no-change"', f"{VERDICT} -k bounded"),
    ("pipeline/verdict.py", "bool(ends) and all(", "bool(ends) and any(", f"{VERDICT} -k bounded"),
    ("measure/comparable.py", "if not any(map(has_value, side)):", "if False:", f"{VERDICT} -k doubt"),
    ("measure/comparable.py", "if shared and not error.certain", "if shared", f"{VERDICT} -k doubt"),
    ("lines/attribution.py", " and not step.doubted_merge", "", "lines -k merge"),
    ("workloads/printed/behaviour.py", "max(sample.value, total) <= sample.seconds", "True", f"{SCRIPTS} -k behave"),
    ("workloads/script.py", "refuse_if_idle(self.source.text, spec.script)", "pass", f"{SCRIPTS} -k gate"),
    ("workloads/whole_run.py", "whole[: 2 if at_both else 1]", "()", f"{VERDICT} -k outside"),
    ("probe/checks.py", "lambda result, *_: self._ended(result[1])", "lambda *_: None", FAILURES),
    ("probe/checks.py", 'self._refuse("moves in", source)', "pass", f"{FILES} -k move"),
    ("probe/gauges.py", "array.block_until_ready()", "pass", "probe/test_gauges.py"),
    ("measure/isolation/moved.py", "for file in files if started_programs}", "for file in ()}", f"{FILES} -k edits"),
    ("measure/isolation/sandbox.py", "if not self.overlay.uppers:", "if True:", f"{FILES} -k nothing"),
    ("measure/sampler.py", "if _failed(samples) != failed:", "if False:", f"{FILES} -k tried_again"),
    (
        "history/missing_files.py",
        "any(_marker(absent) in content for content in contents)",
        "False",
        f"{CHECKOUT} -k missing_file",
    ),
    (
        "pipeline/queue.py",
        "self._budget_for(name, cap) if cap else self._budget",
        "self._budget",
        "pipeline/test_queue.py",
    ),
    ("probe/turns.py", "self.seconds(), work=REPEATED)", "self.seconds())", f"{TOGETHER} -k rests"),
    ("cli/commands.py", '"inconclusive": 3}', '"inconclusive": 0}', "commands/test_gate.py -k spent_budget"),
]


def _first_failure(copy: Path, tests: str) -> str | None:
    variables = {**os.environ, "PYTHONPATH": str(copy / "tools/bisect"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = f"{sys.executable} -m pytest -xq -m 'not timed' {tests}"
    done = subprocess.run(command, shell=True, cwd=copy, env=variables, capture_output=True, text=True)
    failed = re.search(r"^FAILED (\S+::\w+)", done.stdout, re.MULTILINE)
    return failed and failed[1]


def failing_test(copy: Path, file: str, old: str, new: str, tests: str) -> str | None:
    path = copy / "tools/bisect/bisect_perf" / file
    whole = path.read_text("utf-8")
    if old not in whole:
        sys.exit(f"{file} no longer holds `{old}`.")
    path.write_text(whole.replace(old, new, 1), "utf-8")
    failed = _first_failure(copy, f"tests/{tests}")
    path.write_text(whole, "utf-8")
    if failed and _first_failure(copy, failed):
        sys.exit(f"{failed} fails without a mutation too.")
    return failed


def main() -> None:
    numbers = [*map(int, sys.argv[1:])] or range(1, len(MUTATIONS) + 1)
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(ROOT, Path(folder, "copy"), ignore=shutil.ignore_patterns(".*", "__pycache__"))
        missed = 0
        for number in numbers:
            file, old, *rest = MUTATIONS[number - 1]
            missed += not (test := failing_test(copy, file, old, *rest))
            print(f"{number:2} {file}: {old}\n   {test or 'MISSED'}", flush=True)
    sys.exit(f"{missed} of {len(numbers)} were missed." if missed else 0)


if __name__ == "__main__":
    main()
