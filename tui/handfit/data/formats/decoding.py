"""Turns bytes that come in any portions into UTF-8 pieces that hold whole lines."""

import codecs
import re

from handfit.data import limits
from handfit.data.notes import Notes
from handfit.errors import InputError
from handfit.remedies import remedy

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of preference: bytes that are sound UTF-8 are hardly ever meant as anything else."""
_SAMPLE_BYTES = 65536
_HIGH_BYTES = bytes(range(0x80, 0x100))
_NOT_TEXT = (
    "It is binary, or text in an unusual encoding. Export it as CSV, or name the encoding, "
    f"as in {remedy('encoding', 'utf-16-le')}."
)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1e]")


class LineDecoder:
    def __init__(self, encoding: str) -> None:
        self._encoding = codecs.lookup(encoding).name if encoding else ""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._undecoded = self._partial = b""
        self._started = self._after_return = False

    def push(self, chunk: bytes) -> bytes:
        """The lines that this chunk completes."""
        text = self.to_utf8(chunk, final=False)
        if text and self._after_return:  # the two bytes of a line end may come apart
            text, self._after_return = text.removeprefix(b"\n"), False
        data = self._partial + text
        last_feed = data.rfind(b"\n")
        end = max(last_feed, data.rfind(b"\r", max(last_feed, 0))) + 1
        piece, self._partial = data[:end], data[end:]
        limits.check_line_length(len(self._partial) + len(self._undecoded))
        self._after_return |= piece.endswith(b"\r") and not self._partial
        return piece

    def rest(self) -> bytes:
        """What follows the last line end."""
        return self._partial + self.to_utf8(b"", final=True)

    def report(self, notes: Notes) -> None:
        name = {"": "ASCII", "cp1252": "Windows-1252"}.get(self._encoding, self._encoding.upper())
        notes.judge("encoding", name, in_summary=name not in ("ASCII", "UTF-8"))

    def to_utf8(self, chunk: bytes, final: bool) -> bytes:
        chunk, self._undecoded = self._undecoded + chunk, b""
        if not self._encoding and not chunk.isascii():
            whole = chunk if final else chunk.rstrip(_HIGH_BYTES)  # the last character may be incomplete
            if whole.isascii():
                chunk, self._undecoded = whole, chunk[len(whole) :]
            else:
                self._encoding = _judge_encoding(whole)
        if self._encoding not in ("", "utf-8"):
            self._decoder = self._decoder or codecs.getincrementaldecoder(self._encoding)("replace")
            try:
                chunk = self._decoder.decode(chunk, final).encode(errors="replace")
            except UnicodeError as error:
                raise InputError(
                    f"It is not {self._encoding} text ({error}). Try another {remedy('encoding')}."
                ) from None
        if chunk and not self._started:
            self._started, chunk = True, chunk.removeprefix(codecs.BOM_UTF8)
            head = chunk[:4096].rstrip(b"\0") or chunk[:4096]  # loggers pad their files with zeros
            if len(_CONTROL.findall(head)) > max(len(head) / 25, 7):
                raise InputError(_NOT_TEXT)
        return chunk


def _judge_encoding(data: bytes) -> str:
    import charset_normalizer

    first = len(data) - len(data.lstrip(bytes(range(0x80))))
    sample = data[first : first + _SAMPLE_BYTES]
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(_HIGH_BYTES)
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        sample = sample[: len(sample) // 2 * 2]
    # Tables are not prose, so the library's measure of mess must not rule any encoding out.
    found = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
    )
    names = [name for match in found for name in match.could_be_from_charset if name in _ENCODINGS]
    if not names:
        raise InputError(_NOT_TEXT)
    return codecs.lookup(min(names, key=_ENCODINGS.index)).name


def decoded(data: bytes, encoding: str, is_whole: bool = True) -> str:
    return LineDecoder(encoding).to_utf8(data, final=is_whole).decode(errors="replace")
