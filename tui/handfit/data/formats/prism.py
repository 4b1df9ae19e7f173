"""Prism's XML files (.pzfx): x, and a column for each data set, with its replicates as further rows."""

from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from handfit.data import limits
from handfit.data.columns.body import Body
from handfit.data.found import FoundTable, RawLine
from handfit.data.notes import Notes
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.numerals import unmistakable
from handfit.errors import InputError
from handfit.progress import Progress
from handfit.text import counted

# By a table's YFormat, what the subcolumns after the mean hold. In any other format they are replicates.
_SUMMARIES = {
    "SD": ("SD",),
    "SE": ("SEM",),
    "CV": ("%CV",),
    "SDN": ("SD", "N"),
    "SEN": ("SEM", "N"),
    "CVN": ("%CV", "N"),
    "low-high": ("plus", "minus"),
    "upper-lower-limits": ("upper", "lower"),
}

_Column = tuple[str, list[list[str]]]  # a name, and the cells of each replicate


def read_prism(data: bytes, options: ReadOptions, progress: Progress) -> list[FoundTable]:
    tables = [each for each in _parse(data).iter() if each.tag in ("Table", "HugeTable")]
    found = []
    for index, table in enumerate(tables):
        progress(index / len(tables))
        if (body := _body(table, options)).rows:
            weight = body.rows * (1 if table.get("TableType") == "XY" else 0.1)
            found.append(FoundTable(body, weight, partial(_report, table), _text(table.find("Title"))))
    return found


def _parse(data: bytes) -> Element:
    def refuse_entity(*_: object) -> None:
        raise InputError("It declares XML entities, which are never expanded. Save it again from Prism.")

    builder, parser = TreeBuilder(), expat.ParserCreate()  # it leaves out namespaces
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"It is a damaged Prism file ({error}). Save it again from Prism.") from None
    return builder.close()


def _body(table: Element, options: ReadOptions) -> Body:
    # Dates stand as written in the advanced column, and as a count of some unit in the other.
    x = table.find("XAdvancedColumn") if table.get("XFormat") == "date" else None
    shared = _each_subcolumn(table.find("XColumn") if x is None else x, "x", ("error",))
    shared += _each_subcolumn(table.find("RowTitlesColumn"), "title", ())
    data_sets: list[_Column] = []
    for number, column in enumerate(table.findall("YColumn"), 1):
        if summaries := _SUMMARIES.get(table.get("YFormat", "")):
            data_sets += _each_subcolumn(column, f"y{number}", summaries)
        elif any(map(any, replicates := _subcolumns(column))):
            data_sets.append((_text(column.find("Title")) or f"y{number}", replicates))
    body, wanted, number = Body([name for name, _ in (*shared, *data_sets)], options), options.line_range(), 0
    depth = max((len(replicates) for _, replicates in data_sets), default=0)
    height = max((len(cells) for _, replicates in data_sets for cells in replicates), default=0)
    limits.check_shape(depth * height, len(body.names))
    for row in range(height):
        start = [_at(cells, 0, row) for _, cells in shared]
        for replicate in range(depth):
            readings = [_at(cells, replicate, row) for _, cells in data_sets]
            if any(readings) and (number := number + 1) in wanted:
                body.add_row(number, start + readings)
    return body


def _each_subcolumn(column: Element | None, otherwise: str, suffixes: Sequence[str]) -> list[_Column]:
    if column is None:
        return []
    name = _text(column.find("Title")) or otherwise
    names = [name, *(f"{name} {suffix}" for suffix in suffixes)]
    return [(name, [cells]) for name, cells in zip(names, _subcolumns(column), strict=False) if any(cells)]


def _subcolumns(column: Element) -> list[list[str]]:
    return [
        ["" if _is_excluded(cell) else unmistakable(_text(cell)) for cell in each.findall("d")]
        for each in column.findall("Subcolumn")
    ]


def _at(replicates: Sequence[Sequence[str]], replicate: int, row: int) -> str:
    cells = replicates[replicate] if replicate < len(replicates) else ()
    return cells[row] if row < len(cells) else ""


def _is_excluded(cell: Element) -> bool:
    return cell.get("Excluded") in ("1", "true")


def _text(element: Element | None) -> str:
    """It may be wrapped in tags that format it."""
    return "" if element is None else "".join(element.itertext()).strip()


def _report(table: Element, notes: Notes) -> Sequence[RawLine]:
    columns = [each for each in table if each.tag in ("XColumn", "YColumn")]
    if count := sum(_is_excluded(cell) for column in columns for cell in column.iter("d")):
        notes.warn(f"Left out as in Prism, which marks them as excluded: {counted(count, 'value')}.")
    return ()
