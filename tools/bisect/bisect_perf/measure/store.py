"""Samples on disk, a block at a time, and the searches that they may resume.

Format 1 has the table `blocks`. Format 2 added `inputs`, which is no longer written. Format 3 adds `attempts`, with
the blocks of each attempt at a question, and `unfinished`, with the attempt that a repeated command goes on with.
Opening an earlier store adds tables, and changes no row.
"""

import errno
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from typing import Any

from bisect_perf.model import Block, Point, Printed, Sample, Survived, digest
from bisect_perf.system.cache import Cache

FORMAT = 3
_TABLES = (
    "blocks (key TEXT PRIMARY KEY, block TEXT, samples TEXT)",
    "attempts (attempt TEXT, key TEXT, PRIMARY KEY (attempt, key))",
    "unfinished (question TEXT PRIMARY KEY, attempt TEXT)",
)


def _printed(stored: list[Any]) -> Printed:
    """In format 2, the last item says whether a package printed the line."""
    return Printed(*(item for item in stored if not isinstance(item, bool)))


def _sample(point: Point, row: dict[str, Any]) -> Sample:
    nested: dict[str, Any] = {
        "suspects": tuple(row["suspects"]),
        "gaps": tuple(row.get("gaps", ())),
        "survived": tuple(Survived(*each) for each in row.get("survived", ())),
        "printed": _printed(row["printed"]) if row.get("printed") else None,
    }
    return Sample(point, **row | nested)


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
        rows = [{name: value for name, value in vars(sample).items() if name != "point"} for sample in samples]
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
