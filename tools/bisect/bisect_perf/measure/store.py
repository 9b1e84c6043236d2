"""Samples on disk, a block at a time.

Format 1 has the table `blocks`. Format 2 adds `inputs`, with what each block's processes read and the state that it
was in. Opening a store of format 1 adds that table, and changes no row.
"""

import errno
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from typing import Any

from bisect_perf.measure.inputs import state_of
from bisect_perf.model import Block, Printed, Sample, Survived
from bisect_perf.system.cache import Cache

FORMAT = 2


def _sample(block: Block, row: dict[str, Any]) -> Sample:
    nested: dict[str, Any] = {
        "suspects": tuple(row["suspects"]),
        "survived": tuple(Survived(*each) for each in row.get("survived", ())),
        "printed": Printed(*row["printed"]) if row.get("printed") else None,
    }
    return Sample(block.points[row["run"]], **row | nested)


class Store:
    def __init__(self, cache: Cache) -> None:
        self._path = cache.folder("samples") / "samples.sqlite"

    def _query(self, sql: str, *values: str) -> list[Any]:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            # Durability against a power cut is not worth a wait for the disk after each process.
            database.execute("PRAGMA synchronous = OFF")
            if database.execute("PRAGMA user_version").fetchone()[0] < FORMAT:
                database.execute("CREATE TABLE IF NOT EXISTS blocks (key TEXT PRIMARY KEY, block TEXT, samples TEXT)")
                database.execute("CREATE TABLE IF NOT EXISTS inputs (key TEXT PRIMARY KEY, names TEXT, state TEXT)")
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
        """The block's samples, unless something that their processes read has changed since."""
        for names, state in self._execute("SELECT names, state FROM inputs WHERE key = ?", key):
            if state_of(json.loads(names)) != state:
                return None
        for (text,) in self._execute("SELECT samples FROM blocks WHERE key = ?", key):
            return [_sample(block, row) for row in json.loads(text)]
        return None

    def put(self, key: str, block: Block, samples: list[Sample]) -> None:
        rows = [{name: value for name, value in vars(s).items() if name not in ("point", "inputs")} for s in samples]
        inputs = sorted({each for sample in samples for each in sample.inputs})
        # In this order, a kill in between can never leave old samples under the new state of their inputs.
        self._execute("DELETE FROM blocks WHERE key = ?", key)
        self._execute("INSERT OR REPLACE INTO inputs VALUES (?, ?, ?)", key, json.dumps(inputs), state_of(inputs))
        self._execute(
            "INSERT OR REPLACE INTO blocks VALUES (?, ?, ?)", key, json.dumps(asdict(block)), json.dumps(rows)
        )
