"""The recorded history as a tidy table."""

from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from pathlib import Path

import pandas as pd
from packaging.utils import canonicalize_name

from bisect_perf.system.text import redact
from bisect_perf.tracking.lock_table import LockTable, history_name
from bisect_perf.tracking.recorded import Recorded
from bisect_perf.tracking.records import Record, read_records
from bisect_perf.tracking.results import results_folder

COLUMNS = [field.name for field in fields(Record)]


def tabulate(records: Iterable[Record]) -> pd.DataFrame:
    rows = (
        {**vars(record), "size": record.size.strip("'"), "lock_moved": ", ".join(map(str, record.lock_moved))}
        for record in records
    )
    return pd.DataFrame(rows, columns=COLUMNS)


def tabulate_values(recorded: Recorded) -> pd.DataFrame:
    """The values that the site shows."""
    table = recorded.table
    rows = (
        {
            "package": table.package,
            "version": key,
            "day": table.entry(key).day,
            "benchmark": series.details["name"],
            "size": series.size,
            "title": series.title,
            "unit": series.unit,
            "value": value,
            "machine": recorded.hardware(series),
            "timed_together": series.paired,
        }
        for series in recorded.series
        for key, value in series.values.items()
    )
    return pd.DataFrame(rows)


def read_history(package: str, root: Path | str = ".") -> pd.DataFrame:
    """One row for each release, machine, benchmark and size in `root/results`, oldest release first.

    For the commits of a branch, `package` is `NAME@BRANCH`, and `version` holds their hashes.
    `value` is the median of the samples. `lock_moved` names the dependencies that changed since the series'
    previous row, and `built_from` is `wheel`, `sdist` or `tag`.
    """
    name, _, branch = package.partition("@")
    name = history_name(canonicalize_name(name), branch)
    return tabulate(read_records(results_folder(Path(root), name), LockTable(Path(root), name)))


@cache
def _cell(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = redact(text)
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text


def to_csv(table: pd.DataFrame) -> str:
    return table.map(lambda cell: _cell(cell) if isinstance(cell, str) else cell).to_csv(index=False)
