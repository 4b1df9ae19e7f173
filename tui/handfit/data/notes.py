"""What the user will be told about a reading, gathered while it is judged."""

from dataclasses import dataclass, field

from handfit.data.spelling.cells import Line
from handfit.remedies import remedy
from handfit.text import inert, listing

_KEPT_LINES = 20
_KEPT_RUNS = 6


@dataclass
class Notes:
    phrases: list[str] = field(default_factory=list)
    """Parts of the one-line summary."""
    warnings: dict[str, None] = field(default_factory=dict)
    """Used as an ordered set."""
    judged: dict[str, list[str]] = field(default_factory=dict)
    refusal: str = ""
    """Set if a toss-up concerns every column."""
    advice: str = ""

    def judge(self, option: str, decision: str, in_summary: bool = False) -> None:
        decisions = self.judged.setdefault(option, [])
        if decision not in decisions:
            decisions.append(decision)
            if in_summary:
                self.phrases.append(decision)

    def warn(self, *messages: str) -> None:
        self.warnings |= dict.fromkeys(filter(None, messages))

    def advise(self, advice: str) -> None:
        """A warning that is repeated if x and y cannot be chosen."""
        self.advice = advice
        self.warn(advice)

    def guess(self, what: str, option: str, other_value: str) -> None:
        self.warn(guessed(what, option, other_value))


@dataclass
class Tally:
    """Counts lines of one sort and remembers the first few."""

    count: int = 0
    examples: tuple[Line, ...] = ()
    runs: tuple[range, ...] = ()

    def add(self, *lines: Line) -> "Tally":
        self.count += len(lines)
        self.examples += lines[: _KEPT_LINES - len(self.examples)]
        for line in lines:
            if self.runs and self.runs[-1].stop == line.number:
                self.runs = (*self.runs[:-1], range(self.runs[-1].start, line.number + 1))
            elif len(self.runs) < _KEPT_RUNS:
                self.runs += (range(line.number, line.number + 1),)
        return self

    def __str__(self) -> str:
        """Such as: lines 5, 9-12 and 3 more (first '3,4,5')."""
        parts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in self.runs]
        if unlisted := self.count - sum(map(len, self.runs)):
            parts.append(f"{unlisted:,} more")
        first = quoted(self.examples[0].text)
        return f"lines {listing(parts)} (first {first})" if self.count > 1 else f"line {parts[0]} ({first})"


def guessed(what: str, option: str, other_value: str) -> str:
    """The warning for a judgement that could be wrong."""
    return f"{what}. To overrule, use {remedy(option, other_value)}."


def toss_up(what: str, option: str, *values: str) -> str:
    """The refusal for something that could be read in several ways."""
    return f"{what}. Say which with {' or '.join(remedy(option, value) for value in values)}."


def quoted(text: str, limit: int = 40) -> str:
    """Users' text for a message: short, on one line and inert."""
    text = " ".join(text.split())
    return f"'{inert(text if len(text) <= limit else text[: limit - 3] + '...')}'"
