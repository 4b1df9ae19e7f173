"""Fit models to data in the terminal, or from Python.

`fit`, `explore`, their `Result` and the exceptions are the public interface. The modules below are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from handfit.errors import FitError, HandfitError, InputError

__version__ = "3.2.0"
__all__ = ["FitError", "HandfitError", "InputError", "Result", "explore", "fit"]

if TYPE_CHECKING:
    from handfit.api import Result, explore, fit
else:

    def __getattr__(name: str) -> object:
        """numpy and the rest are imported on first use, so that `import handfit` is instant."""
        if name not in __all__:
            raise AttributeError(f"module 'handfit' has no attribute {name!r}")
        return getattr(import_module("handfit.api"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
