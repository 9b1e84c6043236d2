"""Samples on disk, a block at a time."""

import errno
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from typing import Any

from bisect_perf.model import Block, Sample
from bisect_perf.system.cache import Cache

FORMAT = 1


def _row(key: str, block: Block) -> str:
    """Earlier releases measured commits whose checkouts they did not check, so those samples are not found again."""
    return f"{key}-checked" if any(point.revision and point.revision.commit for point in block.points) else key


class Store:
    def __init__(self, cache: Cache) -> None:
        self._path = cache.folder("samples") / "samples.sqlite"

    def _query(self, sql: str, *values: str) -> list[Any]:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            # Durability against a power cut is not worth a wait for the disk after each process.
            database.execute("PRAGMA synchronous = OFF")
            if not database.execute("PRAGMA user_version").fetchone()[0]:
                database.execute("CREATE TABLE IF NOT EXISTS blocks (key TEXT PRIMARY KEY, block TEXT, samples TEXT)")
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
        for (text,) in self._execute("SELECT samples FROM blocks WHERE key = ?", _row(key, block)):
            rows = json.loads(text)
            return [Sample(block.points[row["run"]], **{**row, "suspects": tuple(row["suspects"])}) for row in rows]
        return None

    def put(self, key: str, block: Block, samples: list[Sample]) -> None:
        rows = [{name: value for name, value in vars(sample).items() if name != "point"} for sample in samples]
        self._execute(
            "INSERT OR REPLACE INTO blocks VALUES (?, ?, ?)",
            _row(key, block),
            json.dumps(asdict(block)),
            json.dumps(rows),
        )
