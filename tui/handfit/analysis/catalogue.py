"""The bundled data sets."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Dataset:
    name: str
    about: str
    question: str
    x: str
    y: str
    units: dict[str, str]
    source: str
    terms: str

    def read(self) -> bytes:
        return (files("handfit.datasets") / f"{self.name}.csv").read_bytes()


@cache
def datasets() -> dict[str, Dataset]:
    entries = tomllib.loads((files("handfit.datasets") / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: Dataset(name, **entry) for name, entry in entries.items()}
