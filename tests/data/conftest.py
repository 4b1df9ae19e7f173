from dataclasses import replace

import numpy as np
import pytest

from handfit.data import ReadOptions, read_table
from handfit.errors import InputError
from handfit.remedies import spelled


@pytest.fixture
def read():
    """Reads text or bytes, with reading options as keywords. Remedies are spelt as on the command line."""

    def read(content, **options):
        data = content.encode() if isinstance(content, str) else content
        try:
            table = read_table(data, "test", ReadOptions(**options))
        except InputError as error:
            raise type(error)(spelled(str(error))) from None
        warnings, advice = tuple(map(spelled, table.reading.warnings)), spelled(table.reading.advice)
        columns = tuple(replace(column, refusal=spelled(column.refusal)) for column in table.columns)
        return replace(
            table, columns=columns, reading=table.reading._replace(warnings=warnings, advice=advice)
        )

    return read


@pytest.fixture
def contents():
    """Everything a table holds, in a form that compares with ==."""

    def contents(table):
        columns = [
            (c.name, c.position, c.kind, c.unit, c.levels, c.refusal, dict(c.unreadable), c.values.tobytes())
            for c in table.columns
        ]
        return columns, table.lines(np.arange(len(table))).tobytes(), [*map(spelled, table.reading.warnings)]

    return contents
