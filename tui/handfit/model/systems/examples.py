"""Systems to start from and edit."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from handfit.model.tokens import quote, with_names_replaced


class ExampleSystem(NamedTuple):
    """The fields are the keys of its table in examples.toml."""

    about: str
    equations: str
    alone: str
    keywords: str
    curves: Sequence[str] = ()  # of formulas; those of differential equations are their states

    @property
    def states(self) -> list[str]:
        return list(self.curves) or re.findall(r"d(\w+)/dt", self.equations)

    def written_for(self, time: str, curves: Sequence[str]) -> str:
        """With its states named after the table's curves, if there is one for each; else for a single y."""
        states, names = self.states, {"dt": f"d{quote(time)}"}
        if len(states) > 1 and set(states) <= set(curves):
            return with_names_replaced(self.equations, names)
        if len(states) == 1 or len(states) != len(curves):
            return with_names_replaced(
                self.alone if self.curves else f"{self.equations}; {self.alone}", names
            )
        for state, curve in zip(states, map(quote, curves), strict=True):
            names |= {state: curve, f"d{state}": f"d{curve}"}
        return with_names_replaced(self.equations, names)


@cache
def example_systems() -> dict[str, ExampleSystem]:
    tables = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))
    return {name: ExampleSystem(**table) for name, table in tables.items()}
