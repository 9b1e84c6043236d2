"""Samples on disk, a block at a time, and the searches that they may resume.

Format 1 has the table `blocks`. Format 2 added `inputs`, which is no longer written. Format 3 adds `attempts`, with
the blocks of each attempt at a question, and `unfinished`, with the attempt that a repeated command goes on with.
Its rows name their `outcome`, where earlier ones had every field. Opening an earlier store changes no row.
"""

import errno
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict, fields
from typing import Any

from bisect_perf.model import Point, digest
from bisect_perf.model.samples import Block, Printed, Sample, SwallowedError
from bisect_perf.system.cache import Cache

FORMAT = 3
_TABLES = (
    "blocks (key TEXT PRIMARY KEY, block TEXT, samples TEXT)",
    "attempts (attempt TEXT, key TEXT, PRIMARY KEY (attempt, key))",
    "unfinished (question TEXT PRIMARY KEY, attempt TEXT)",
)


_OUTCOMES: dict[str, type[Sample]] = {each.__name__: each for each in Sample.__subclasses__()}
_WORK = {"slices": "repeated calls", "one core": "one busy thread"}


def _migrated(old: dict[str, Any]) -> dict[str, Any]:
    """A row of format 1 or 2, as format 3 has it."""
    error = old["error"]
    if not error:
        outcome = "OverLimit" if old["lower_bound"] else "Measured"
    elif error.startswith(("timed out after", "it used more memory")):
        outcome = "OverLimit"
    elif old["skipped"]:
        outcome = "Traced" if error == "only traced" else "Listed" if error == "only listed" else "Skipped"
    else:
        outcome = "Failed"
    renamed = {
        "swallowed": old.get("survived", ()),
        "reference": old.get("beside", 0.0),
        "work": _WORK.get(old.get("allows", ""), "other"),
        "printed": old.get("printed") and [item for item in old["printed"] if not isinstance(item, bool)],
        "is_one_call": old.get("bounds_one_call", False),
        "limit": "memory" if "memory" in error else "time",
        "why": error,
        "details": old.get("listing", ""),
        "error": error if outcome == "Failed" else "",
    }
    names = {each.name for each in fields(_OUTCOMES[outcome])}
    return {"outcome": outcome} | {name: value for name, value in (old | renamed).items() if name in names}


def _sample(point: Point, row: dict[str, Any]) -> Sample:
    values = dict(row) if "outcome" in row else _migrated(row)
    values["swallowed"] = tuple(SwallowedError(*each) for each in values["swallowed"])
    values |= {"suspects": tuple(values["suspects"])} if "suspects" in values else {}
    values |= {"printed": Printed(*values["printed"])} if values.get("printed") else {}
    return _OUTCOMES[values.pop("outcome")](point, **values)


def _row(sample: Sample) -> dict[str, Any]:
    return {"outcome": type(sample).__name__} | {name: value for name, value in vars(sample).items() if name != "point"}


class Store:
    def __init__(self, cache: Cache) -> None:
        self._path = cache.folder("samples") / "samples.sqlite"

    def _query(self, sql: str, *values: str) -> list[Any]:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            # Durability against a power cut is not worth a wait for the disk after each process.
            database.execute("PRAGMA synchronous = OFF")
            if database.execute("PRAGMA user_version").fetchone()[0] < FORMAT:
                for table in _TABLES:
                    database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
            return database.execute(sql, values).fetchall()

    def _execute(self, sql: str, *values: str) -> list[Any]:
        try:
            return self._query(sql, *values)
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, str(error), str(self._path)) from None
        except sqlite3.DatabaseError:  # It is damaged. Keep it aside, and measure anew.
            self._path.replace(self._path.with_suffix(".damaged"))
            return self._query(sql, *values)

    def get(self, key: str, block: Block) -> list[Sample] | None:
        for (text,) in self._execute("SELECT samples FROM blocks WHERE key = ?", key):
            return [_sample(block.points[row["run"]], row) for row in json.loads(text)]
        return None

    def put(self, attempt: str, key: str, block: Block, samples: list[Sample]) -> None:
        rows = [*map(_row, samples)]
        self._execute("INSERT OR IGNORE INTO attempts VALUES (?, ?)", attempt, key)
        self._execute(
            "INSERT OR REPLACE INTO blocks VALUES (?, ?, ?)", key, json.dumps(asdict(block)), json.dumps(rows)
        )

    def samples_at(self, attempt: str, point: Point) -> list[Sample]:
        found = []
        sql = "SELECT block, samples FROM blocks JOIN attempts USING (key) WHERE attempt = ?"
        for block, rows in self._execute(sql, attempt):
            is_here = [digest(each) == digest(point) for each in json.loads(block)["points"]]
            found += [_sample(point, row) for row in json.loads(rows) if is_here[row["run"]]]
        return found

    def unfinished(self, question: str) -> str | None:
        rows = self._execute("SELECT attempt FROM unfinished WHERE question = ?", question)
        return str(rows[0][0]) if rows else None

    def begin(self, question: str, attempt: str) -> None:
        self._execute("INSERT OR REPLACE INTO unfinished VALUES (?, ?)", question, attempt)

    def finish(self, question: str) -> None:
        self._execute("DELETE FROM unfinished WHERE question = ?", question)
