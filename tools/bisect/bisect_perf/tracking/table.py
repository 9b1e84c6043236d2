"""The recorded history as a tidy table."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from asv import util
from asv.benchmarks import Benchmarks
from asv.results import iter_results
from packaging.utils import canonicalize_name

from bisect_perf.errors import InputError
from bisect_perf.tracking.spans import LockTable, lock_moves, release_hash

COLUMNS = (
    *("package", "version", "day", "machine", "benchmark", "size", "unit"),
    *("value", "minimum", "maximum", "samples", "python", "built_from", "lock_moved"),
)


def _rows(root: Path, package: str) -> Iterator[tuple[Any, ...]]:
    folder, table = root / "results" / package, LockTable(root, package)
    try:
        benchmarks = util.load_json(Benchmarks.get_benchmark_file_path(folder), Benchmarks.api_version)
    except (OSError, util.UserError) as error:
        raise InputError(
            f"Cannot read the results of {package}: {error}", f"Run `bisect-perf sweep {package}`."
        ) from None
    recorded = sorted(iter_results(str(folder)), key=lambda results: results.params["machine"])
    previous: dict[tuple[str, str, str], str] = {}
    for version in table.versions:
        point, entry = table.point(version), table.entry(version)
        for results in (each for each in recorded if each.commit_hash == release_hash(package, version)):
            machine = results.params["machine"]
            for name in sorted(results.get_result_keys(benchmarks)):
                params, unit = benchmarks[name]["params"], benchmarks[name]["unit"]
                values, samples = results.get_result_value(name, params), results.get_result_samples(name, params)
                for size, value, taken in zip(params[0], values, samples, strict=True):
                    if value is None or math.isnan(value):
                        continue
                    moves = lock_moves(table.point(previous.get((machine, name, size), version)), point)
                    previous[machine, name, size] = version
                    spread = (min(taken), max(taken), len(taken)) if taken else (None, None, None)
                    yield (
                        *(package, version, entry.day, machine, name, size, unit, value, *spread),
                        *(point.python, entry.built_from, ", ".join(map(str, moves))),
                    )


def history(package: str, root: Path | str = ".") -> pd.DataFrame:
    """One row for each release, machine, benchmark and size in `root/results`, oldest release first.

    `value` is the median of the samples. `lock_moved` names the dependencies that changed since the series'
    previous row, and `built_from` is `wheel`, `sdist` or `tag`.
    """
    return pd.DataFrame(_rows(Path(root), canonicalize_name(package)), columns=list(COLUMNS))


def to_csv(table: pd.DataFrame) -> str:
    """A text cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    return table.map(
        lambda cell: f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
    ).to_csv(index=False)
