"""Regular expressions that are compiled on first use.

Most files need few of the reader's many, and compiling them all would delay the first screen.
"""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, source: Any, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        method = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, method)  # later calls find it without coming here
        return method


def pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast(re.Pattern[AnyStr], _LazyPattern(source, flags))
