"""What a topic is given."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import are_errors_off
from handfit.data import Table
from handfit.fitting import Fit
from handfit.report.result import Row


@dataclass(frozen=True, eq=False)
class Part:
    """One fit, with one record: a plain fit, one of the groups that are fitted apart, or all if pooled."""

    whole: Analysis
    fit: Fit
    groups: Mapping[str, Analysis]  # each looks at its own rows; a lone group has no name
    is_full: bool
    file: tuple[str, Table] | None = None  # its path and its table, if it is of one file among several

    @property
    def first(self) -> Analysis:
        return next(iter(self.groups.values()))

    @property
    def is_alone(self) -> bool:
        """Whether the report is of this fit only, rather than a table with a row for it."""
        return bool(self.fit.pooling) or "" in self.groups

    @cached_property
    def are_errors_off(self) -> bool:
        return are_errors_off(self.first)

    def listed(self, rows_of: Callable[[Analysis], Iterable[Row]]) -> list[Row]:
        """For a list in the JSON. In a pooled fit, each item says which group it is of."""
        return [
            {"group": name, **row} if self.fit.pooling else row
            for name, each in self.groups.items()
            for row in rows_of(each)
        ]
