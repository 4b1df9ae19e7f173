"""Keeps reading a file or a pipe that is still being written."""

from dataclasses import dataclass
from pathlib import Path

from handfit.data.options import ReadOptions
from handfit.data.read import read_table
from handfit.data.spool import Spool
from handfit.data.table import Table
from handfit.progress import Progress, unwatched


@dataclass(frozen=True)
class Growth:
    table: Table
    replaced: bool


class Follower:
    def __init__(self, source: Path | Spool, name: str, options: ReadOptions) -> None:
        self._source, self._name, self._options = source, name, options
        self._seen = b""

    def poll(self, progress: Progress = unwatched) -> Growth | None:
        data = self._source.read() if isinstance(self._source, Spool) else self._source.read_bytes()
        data = data[: data.rfind(b"\n") + 1]
        if data == self._seen or data.count(b"\n") < 2:
            return None
        replaced, self._seen = not data.startswith(self._seen), data
        return Growth(read_table(data, self._name, self._options, progress), replaced)
