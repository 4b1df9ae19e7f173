import numpy as np
import pytest

from handfit.data import ReadOptions, read_table


@pytest.fixture
def read():
    """Reads text or bytes, with reading options as keywords."""

    def read(content, **options):
        data = content.encode() if isinstance(content, str) else content
        return read_table(data, "test", ReadOptions(**options))

    return read


@pytest.fixture
def contents():
    """Everything a table holds, in a form that compares with ==."""

    def contents(table):
        columns = [
            (c.name, c.position, c.kind, c.unit, c.levels, c.refusal, dict(c.unreadable), c.values.tobytes())
            for c in table.columns
        ]
        return columns, table.lines(np.arange(len(table))).tobytes(), table.reading.warnings

    return contents
