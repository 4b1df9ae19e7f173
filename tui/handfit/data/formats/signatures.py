"""Tells a file's format by its first bytes, and says what to do about one that is not read."""

import re
from collections.abc import Collection

from handfit.errors import InputError
from handfit.remedies import remedy

_READ = {
    "numpy": rb"\x93NUMPY|(?s:PK\x03\x04.{26})[^\0\1]{1,200}\.npy",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1\x15",
    "R data": rb"RD[XAB][23]\r?\n|X\n\0{3}|B\n[\2\3]\0{3}|A\r?\n[23](?:\r?\n\d{6}){2}",
    "MATLAB": rb"MATLAB \d\.\d MAT-file",
    "HDF5": rb"\x89HDF",
    "Prism": rb"(?s)(?:\xef\xbb\xbf)?\s*(?=<).*?<GraphPadPrismFile\b",
}
_EXPORT = "Export the table as CSV from the program that wrote it"
_AS_PZFX = "a Prism file of a kind that is not read. In Prism, save it as .pzfx"
_PICTURE = "picture, not a table. Open the data that it was drawn from"
_NOT_READ = {
    rb"%PDF": "a binary PDF document. Pipe its text in, from pdftotext -layout FILE -",
    rb"\{\\rtf": "an RTF document. Save it as plain text",
    rb"\x89PNG": f"a binary PNG {_PICTURE}",
    rb"\xff\xd8\xff": f"a binary JPEG {_PICTURE}",
    rb"II\*\0|MM\0\*": f"a binary TIFF {_PICTURE}",
    rb"SQLite format": "a binary SQLite database. Pipe a query in, from sqlite3 -csv -header",
    rb"\x28\xb5\x2f\xfd": "packed with zstd. Pipe it in, from zstdcat",
    rb"(?s).{257}ustar": "a tar archive. Unpack it and name a file in it",
    rb"7z\xbc\xaf": "a 7-Zip archive. Unpack it and name a file in it",
    rb"Rar!\x1a": "a RAR archive. Unpack it and name a file in it",
    rb"\x80[\2\3][\]}(c]|\x80[\4\5]\x95": "a Python pickle, which could run code and is never opened. "
    "In Python, write it with to_csv or np.savez",
    rb"PCFFGRA": _AS_PZFX,
    rb"CPYU?A \d": f"an Origin project. {_EXPORT}",
    rb"\$FL[23]@": "an SPSS file. Convert it: pandas.read_spss(FILE).to_csv('table.csv')",
    rb"<stata_dta>": "a Stata file. Convert it: pandas.read_stata(FILE).to_csv('table.csv')",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "a SAS file. "
    "Convert it: pandas.read_sas(FILE).to_csv('table.csv')",
    rb"ARROW1\0": "a Feather file. Convert it: pandas.read_feather(FILE).to_csv('table.csv')",
    rb"CDF[\1\2\5]": "a classic NetCDF file. Convert it to the kind that is HDF5: nccopy -k nc4 FILE new.nc",
    rb"SIMPLE  = +T": f"a FITS file. {_EXPORT}",
    rb"FCS\d\.\d    ": f"a flow cytometer's FCS file. {_EXPORT}",
    rb"TDSm": f"a TDMS file. {_EXPORT}",
    rb"root\0": f"a ROOT file. {_EXPORT}",
}
_ARCHIVES_NOT_READ = {  # by a member that only they have
    r"word/document\.xml": "a Word document. Copy the table into a spreadsheet, or save it as plain text",
    r"ppt/presentation\.xml": "a PowerPoint presentation. Copy the table into a spreadsheet",
    r"Index/Document\.iwa": "a file of Apple's Numbers. Export it as CSV or for Excel",
    r"data/sheets/[^/]+/sheet\.json": _AS_PZFX,
}
_PACKED_JCAMP = re.compile(  # a factor other than 1, or a first line of data that is no plain pair
    rb"(?m)^##(?:[XY]FACTOR\s*=(?!\s*1(?:\.0*)?(?:E[-+]?0+)?\s)|(?:XYDATA|XYPOINTS|PEAK ?TABLE|DATA TABLE)"
    rb"\s*=[^\r\n]*[\r\n]++(?![ \t]*[-+.\dE]+[, \t]+[-+.\dE]+;?[ \t]*(?:[\r\n]|\Z)))"
)
JCAMP_REFUSAL = (
    "It is a JCAMP-DX file whose readings are packed or scaled, so its fields are not x and y. "
    f"Export it as CSV, or take the fields as they stand with {remedy('lines')}."
)
_MARKUP = re.compile(rb"\s*<(?:\?xml|!DOCTYPE|!--|[A-Za-z][\w:.-]*(?:>|\s+[\w:]+=))", re.IGNORECASE)
_HTML = re.compile(rb"<(?:html|table)\b", re.IGNORECASE)
_IN_LINES = f"If some of its lines are plain rows, name them with {remedy('lines')}."
_XML_REFUSAL = f"It is XML, which is not read. Export it as CSV from the program that wrote it. {_IN_LINES}"
_HTML_REFUSAL = f"It is HTML, which is not read. Open it in a spreadsheet, and save it as CSV. {_IN_LINES}"
_NEAR_THE_START = 16_000  # bytes


def binary_format(head: bytes) -> str:
    """The name of one that is read, or "" for text."""
    for signature, description in _NOT_READ.items():
        if re.match(signature, head):
            raise InputError(f"It is {description}.")
    return next((name for name, signature in _READ.items() if re.match(signature, head)), "")


def is_one_document(members: Collection[str]) -> bool:
    """Whether a zip archive is a workbook or a set of arrays, and not just packing."""
    for pattern, description in _ARCHIVES_NOT_READ.items():
        if any(re.fullmatch(pattern, name) for name in members):
            raise InputError(f"It is {description}.")
    is_arrays = bool(members) and all(name.endswith(".npy") for name in members)
    return is_arrays or "[Content_Types].xml" in members or "mimetype" in members


def is_packed_jcamp(head: bytes) -> bool:
    return b"##" in head[:_NEAR_THE_START] and bool(_PACKED_JCAMP.search(head))


def markup_refusal(head: bytes) -> str:
    """Empty unless the text starts with a tag."""
    is_html = _HTML.search(head[:_NEAR_THE_START]) and b"<Workbook" not in head[:_NEAR_THE_START]
    return (_HTML_REFUSAL if is_html else _XML_REFUSAL) if _MARKUP.match(head) else ""
