"""Formula text to tokens that know where they came from, so that an error can point at the place."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from rich.cells import cell_len

from handfit.errors import InputError
from handfit.model.tree import Span
from handfit.text import closest, inert, listing

MAX_LENGTH = 4000
_SHOWN_AROUND_ERROR = 36

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_NAME = rf"[^\W\d{_SUPERSCRIPTS}](?:[^\W{_SUPERSCRIPTS}]|\.)*"
_TOKEN = re.compile(
    rf"""(?P<space>\s+)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<superscript>⁻?[{_SUPERSCRIPTS}]+)
    |(?P<name>{_NAME})
    |`(?P<column>(?:[^`]|``)*)`
    |\{{(?P<parameter>(?:[^}}]|\}}\}})+)\}}
    |\[(?P<group>(?:[^\]]|\]\])+)\]
    |(?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*')
    |(?P<symbol>\*\*|[=!<>]=|&&|\|\||[-+*/^()=~<>!&|:;,−–×·÷≤≥≠])""",
    re.VERBOSE,
)
_SPELLINGS = {
    "**": "^",
    "−": "-",
    "–": "-",
    "×": "*",
    "·": "*",
    "÷": "/",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "&": "and",
    "&&": "and",
    "|": "or",
    "||": "or",
    "!": "not",
}
_KEYWORDS = ("and", "or", "not")
SQUARE_BRACKETS = "use round brackets, or put a column's name in backticks: `Temp [C]`"
_STRAY = {
    "`": "this backtick is never closed: write `Time (s)`",
    "{": "this brace is never closed: write {name} for a parameter",
    **dict.fromkeys("\"'", "this quotation mark is never closed: add its partner"),
    **dict.fromkeys("[]", SQUARE_BRACKETS),
}


class FormulaError(InputError):
    """Text that is not a formula. `reason` is one line that says what to do."""

    def __init__(self, text: str, span: Span, reason: str) -> None:
        super().__init__(text, span, reason)
        self.text, self.span, self.reason = text, span, inert(reason)

    def __str__(self) -> str:
        start, end = self.span
        end = min(end, start + 2 * _SHOWN_AROUND_ERROR)
        first, last = max(0, start - _SHOWN_AROUND_ERROR), end + _SHOWN_AROUND_ERROR
        before = ("..." if first else "") + inert(self.text[first:start])
        culprit = inert(self.text[start:end])
        after = inert(self.text[end:last]) + ("..." if last < len(self.text) else "")
        carets = " " * cell_len(before) + "^" * max(1, cell_len(culprit))
        return f"{self.reason}\n  {before}{culprit}{after}\n  {carets}"


def suggestion(name: str, known: Collection[str], otherwise: str) -> str:
    """The way out of a wrong name: the one that was likely meant, or else these words and all of them."""
    meant = closest(name, known)
    return f"did you mean {meant}?" if meant else f"{otherwise} {listing(list(known))}"


class Token(NamedTuple):
    kind: str  # number, name, column, parameter, group, text, end, or the symbol itself
    value: str
    span: Span


Statement = Sequence[Token]
"""What stands between two semicolons, and an end token."""


def is_plain_name(name: str) -> bool:
    return re.fullmatch(_NAME, name) is not None and name not in _KEYWORDS


def quote(name: str) -> str:
    """A column's name as it is written in a formula."""
    return name if is_plain_name(name) and name != "pi" else "`" + name.replace("`", "``") + "`"


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        reason = f"a formula may have {MAX_LENGTH:,} characters, and this has {len(text):,}: shorten it"
        raise FormulaError(text, (MAX_LENGTH, MAX_LENGTH + 1), reason)
    tokens: list[Token] = []
    position = 0
    while position < len(text):
        if not (match := _TOKEN.match(text, position)):
            char = text[position]
            reason = f"{char} has no meaning here: put a column's name in backticks if it has one"
            raise FormulaError(text, (position, position + 1), _STRAY.get(char, reason))
        tokens += _tokens_of(match)
        position = match.end()
    return [*tokens, Token("end", "", (len(text), len(text)))]


def statements(text: str) -> list[list[Token]]:
    """Empty ones are left out."""
    runs: list[list[Token]] = [[]]
    for token in tokenize(text):
        if token.kind not in (";", "end"):
            runs[-1].append(token)
        elif runs[-1]:
            runs[-1].append(Token("end", "", (token.span[0], token.span[0])))
            runs.append([])
    return runs[:-1]


def span_of(tokens: Statement) -> Span:
    """Where a statement stands, without the spaces around it."""
    return tokens[0].span[0], tokens[-2].span[1]


def _tokens_of(match: re.Match[str]) -> list[Token]:
    kind, span = match.lastgroup or "", match.span()
    value = match[kind]
    match kind:
        case "space":
            return []
        case "superscript":
            digits = unicodedata.normalize("NFKC", value).replace("−", "-")
            return [Token("^", value, span), Token("number", digits, span)]
        case "symbol":
            kind = _SPELLINGS.get(value, value)
        case "name" if value in _KEYWORDS:
            kind = value
        case "number":
            value = value.replace("−", "-")
        case "column":
            value = value.replace("``", "`")
        case "parameter":
            value = value.replace("}}", "}")
        case "group":
            value = value.replace("]]", "]").strip()
        case "text":
            value = value[1:-1].replace(value[0] * 2, value[0])
    return [Token(kind, value, span)]


def named_tokens(tokens: Statement) -> list[Token]:
    """Those that may name a parameter: names, bare or in braces, that are not called as functions."""
    return [
        token
        for token, after in pairwise(tokens)
        if token.kind == "parameter" or (token.kind == "name" and after.kind != "(")
    ]


def with_tokens_replaced(text: str, span: Span, replacements: Mapping[Token, str]) -> str:
    """The stretch `span` of the text, with other text in place of some of its tokens."""
    result, position = "", span[0]
    for token in sorted(replacements, key=lambda token: token.span):
        result += text[position : token.span[0]] + replacements[token]
        position = token.span[1]
    return result + text[position : span[1]]


def with_names_replaced(text: str, replacements: Mapping[str, str]) -> str:
    """Only bare names are replaced: not those in backticks, and not quoted text."""
    names = [token for token in tokenize(text) if token.kind == "name" and token.value in replacements]
    return with_tokens_replaced(text, (0, len(text)), {token: replacements[token.value] for token in names})
