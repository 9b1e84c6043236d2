"""A script for XLA's maintainers: a slow program without the model, and the proof that it shows the slowdown."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bisect_perf.errors import MeasureError
from bisect_perf.measure.probing import Limits
from bisect_perf.model.environment import Environment
from bisect_perf.probe.inspection.hlo import without_sources
from bisect_perf.report.explanation import Part, Reproducer
from bisect_perf.report.html import templates
from bisect_perf.system import processes
from bisect_perf.system.budget import Budget
from bisect_perf.system.locks import host
from bisect_perf.system.text import last_line, redact

_RUNS = 3  # A side. Every run on the slow side must be slower than every run on the fast one.
_BEYOND_NOISE = 3.0  # A ratio this large needs no further runs.
_SHARE_OF_THE_STEP = 0.5  # In logs.
_START_SECONDS = 10.0  # To import JAX and compile. On made-up inputs a loop may never end.
_PLUGINS = ("jax-cuda", "nvidia-")


def jax_pins(environment: Environment) -> dict[str, str]:
    """The installed versions of jax, of jaxlib and its plugins, and of what those require."""
    layers = [str(layer) for layer in reversed(environment.layers)]
    installed = {str(canonicalize_name(each.name)): each for each in distributions(path=layers)}
    wanted = ["jax", "jaxlib", *(name for name in installed if name.startswith(_PLUGINS))]
    for name in wanted:
        needs = map(Requirement, installed[name].requires or ())
        names = {canonicalize_name(each.name) for each in needs if "extra" not in str(each.marker)}
        wanted += sorted((names & installed.keys()) - {*wanted})
    return {name: installed[name].version for name in wanted}


def script(part: Part, fast: Environment, slow: Environment, *, compiling: bool) -> str:
    pages = templates(Path(__file__).parent)
    pages.autoescape, pages.keep_trailing_newline = False, True
    old, new = ([f"{name}=={version}" for name, version in jax_pins(each).items()] for each in (fast, slow))
    flags = " ".join(flag for flag in part["flags"].split() if not flag.startswith("--xla_dump"))
    text = pages.get_template("reproducer.py.jinja").render(
        python=".".join(slow.point.python.split(".")[:2]),
        pins=new,
        fast_pins=old,
        flags=flags and repr(flags),
        text=part["text"].strip(),
        inputs=part["inputs"],
        device=slow.point.device,
        compiling=compiling,
    )
    return redact(text)


@dataclass(frozen=True)
class Trial:
    """Running scripts on both sides of a slowdown of `ratio`. `sides` holds the fast one first."""

    sides: tuple[Environment, Environment]
    ratio: float
    folder: Path
    limits: Limits
    """Of one process. The workload itself needs no more."""
    budget: Budget

    def _seconds(self, side: int) -> float:
        self.budget.check()
        environment = self.sides[side]
        command: list[str | Path] = [environment.python, "reproducer.py", f"{side}.hlo"]
        launch = processes.Launch(environment.variables(), self.folder)
        with host(alone=True), processes.start(command, launch) as running:
            processes.watch([running], min(self.limits.seconds + _START_SECONDS, self.budget.left), self.limits.memory)
            finished = running.finish()
        if not (finished.ok and (printed := re.search(r"ing: ([\d.]+) ms$", finished.output, re.MULTILINE))):
            self.budget.check()
            why = last_line(finished.output) if finished.ending == "exited" else finished.ending
            raise MeasureError(f"it fails with jaxlib {jax_pins(environment)['jaxlib']} ({why})")
        return float(printed[1]) / 1e3

    def _shows_it(self, text: str) -> tuple[float, float] | None:
        """The seconds of the fast side and of the slow, if they differ by enough."""
        (self.folder / "reproducer.py").write_text(text)
        fast, slow = [], []
        for _ in range(_RUNS):
            fast.append(self._seconds(0))
            slow.append(self._seconds(1))
            if min(slow) <= max(fast) or math.log(max(slow) / min(fast)) < _SHARE_OF_THE_STEP * math.log(self.ratio):
                return None
            if min(slow) > _BEYOND_NOISE * max(fast):
                break
        before, after = statistics.median(fast), statistics.median(slow)
        return (before, after) if after / before >= self.ratio**_SHARE_OF_THE_STEP else None

    def smallest(self, parts: Sequence[Part], *, compiling: bool) -> tuple[Reproducer, list[str]]:
        """The first part that shows the slowdown. With it come its script and both sides' HLO, the fast first."""
        failure = MeasureError("the program alone shows less than half of the change between the versions of jaxlib")
        for part in parts:
            text = script(part, *self.sides, compiling=compiling)
            try:
                seconds = self._shows_it(text)
            except MeasureError as error:
                failure = error if part is parts[-1] else failure
                continue
            if seconds:
                fast, slow = (jax_pins(each)["jaxlib"] for each in self.sides)
                found: Reproducer = {
                    "holds": part["holds"],
                    "phase": "compiling" if compiling else "execution",
                    "fast": {"jaxlib": fast, "seconds": seconds[0]},
                    "slow": {"jaxlib": slow, "seconds": seconds[1]},
                    "ratio": seconds[1] / seconds[0],
                }
                return found, [text, *(without_sources((self.folder / f"{n}.hlo").read_text()) for n in (0, 1))]
        raise failure
