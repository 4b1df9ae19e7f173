"""Each option, declared once.

The command line, its help and completion, the manual's tables, `--command` and the keywords of
`handfit.fit` all follow from `catalogue`. To add an option, add an entry to one of the lists that it joins.
"""

from handfit.options.catalogue import ANALYSIS_OPTIONS, OUTPUT_OPTIONS, READING_OPTIONS
from handfit.options.option import BeyondOptions, Option
from handfit.options.request import Request, Value, given_among, refuse_toss_up

__all__ = [
    "ANALYSIS_OPTIONS",
    "OUTPUT_OPTIONS",
    "READING_OPTIONS",
    "BeyondOptions",
    "Option",
    "Request",
    "Value",
    "given_among",
    "refuse_toss_up",
]
