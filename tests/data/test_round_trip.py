"""Random tables written in random dialects come back as they were."""

import gzip
import random
from datetime import datetime, timedelta

import numpy as np
import pytest

NAMES = ["time", "dose", "Signal", "mass_kg", "Temp (°C)", "flow rate", "x1", "y", "pH", "Größe"]
WORDS = ["north", "south", "B12", "café", "low dose", "a, b", 'the "best"']
DATE_FORMS = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%d.%m.%Y", "%m/%d/%Y", "%d-%b-%Y"]
PREAMBLES = [
    [],
    ["Run 7 of 12"],
    ["# made 2024-03-01", "# gain = 2.5"],
    ["Gain{0}2", "Mode{0}fast", ""],
    ["Model{0}A7", "Gain{0}2", "Rate{0}0.5", "Mode{0}fast"],
]
FOOTERS = [[], [""], ["", "End of export."], ["# 1 warning"]]


def number_column(chance, rows, mark, has_gaps):
    scale, form = 10 ** chance.randint(0, 5), chance.choice([".0f", ".1f", ".2f", ".4f", ".6e", ".17g"])
    cells = [format(chance.uniform(-0.3, 1) * scale, form) for _ in range(rows)]
    values = [float(cell) for cell in cells]
    for row in range(2, rows):
        if has_gaps and chance.random() < 0.1:
            cells[row], values[row] = chance.choice(["NA", "NaN", "n.d.", "<LOD"]), np.nan
    return [cell.replace(".", mark) if cell[-1].isdigit() else cell for cell in cells], values


def date_column(chance, rows):
    days, form = sorted(chance.sample(range(1, 900), rows - 1)), chance.choice(DATE_FORMS)
    values = [0, *days]
    return [format(datetime(2021, 5, 25) + timedelta(days=day), form) for day in values], values


def text_column(chance, rows):
    cells = [chance.choice(WORDS) for _ in range(rows)]
    return cells, [sorted(set(cells)).index(cell) for cell in cells]


def quoted(cell, separator, always):
    needs_quotes = (separator.strip() or separator[0]) in cell or '"' in cell
    return '"' + cell.replace('"', '""') + '"' if always or needs_quotes else cell


def random_file(seed):
    chance = random.Random(seed)
    rows = chance.choice([3, 5, 12, 60])
    separator = chance.choice([",", ";", "\t", "|", " ", "   ", ", "])
    mark = chance.choice(".,") if "," not in separator else "."
    columns = [number_column(chance, rows, mark, chance.random() < 0.3) for _ in range(chance.randint(2, 4))]
    columns += [make(chance, rows) for make in (date_column, text_column) if chance.random() < 0.4]
    chance.shuffle(columns)
    names = chance.sample(NAMES, len(columns)) if chance.random() < 0.8 else None
    table = [*([names] if names else []), *zip(*(cells for cells, _ in columns), strict=True)]
    always = chance.random() < 0.2
    ending = separator if chance.random() < 0.15 else ""
    lines = [separator.join(quoted(cell, separator, always) for cell in row) + ending for row in table]
    if chance.random() < 0.2:
        lines.insert(chance.randint(2, rows), "")
    above = [line.format(separator) for line in chance.choice(PREAMBLES)] if names else []
    line_end = chance.choice(["\n", "\r\n", "\r"])
    text = line_end.join([*above, *lines, *chance.choice(FOOTERS)]) + line_end
    data = text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(data) if chance.random() < 0.1 else data, names, [values for _, values in columns]


@pytest.mark.parametrize("first_seed", range(0, 400, 100))
def test_random_tables_in_random_dialects(read, first_seed):
    for seed in range(first_seed, first_seed + 100):
        data, names, columns = random_file(seed)
        table = read(data)
        expected = names or [f"column{position}" for position in range(1, len(columns) + 1)]
        assert [column.name for column in table.columns] == expected, f"seed {seed}"
        for column, values in zip(table.columns, columns, strict=True):
            assert not column.refusal, f"seed {seed}"
            if not any("--missing none" in warning for warning in table.reading.warnings):
                np.testing.assert_array_equal(column.values, values, f"seed {seed}")
