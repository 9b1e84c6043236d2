"""A package's bar chart, as `envs/<package>/chart.toml` describes it."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from bisect_perf.errors import InputError
from bisect_perf.profiles import SHIPPED


class Chart(BaseModel):
    format: Literal[1]
    title: str
    size: str
    """What the benchmarks' parameter is called."""
    panels: dict[str, str]
    """A benchmark by its panel's heading."""


def read_chart(root: Path, package: str) -> Chart | None:
    for path in filter(Path.exists, (base / "envs" / package / "chart.toml" for base in (root, SHIPPED))):
        try:
            return Chart.model_validate(tomllib.loads(path.read_text("utf-8")))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, ValidationError):
            raise InputError(f"{path} is not a chart.", "It needs format = 1, title, size and [panels].") from None
    return None
