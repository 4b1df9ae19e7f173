"""The table of options. They are applied, listed and written into a command in this order."""

from handfit.analysis.core import Analysis
from handfit.data import READ_OPTIONS, ReadOption
from handfit.model import LANGUAGES
from handfit.options.group_options import GROUP_OPTIONS
from handfit.options.model_options import MODEL_OPTIONS
from handfit.options.noise_options import NOISE_OPTIONS
from handfit.options.option import ON, Option
from handfit.options.picture import PICTURE_OPTIONS
from handfit.options.question_options import QUESTION_OPTIONS
from handfit.options.row_options import ROW_OPTIONS
from handfit.options.split_options import SPLIT_OPTIONS
from handfit.options.step_options import BINS_OPTION, STEP_OPTIONS
from handfit.options.value_options import VALUE_OPTIONS

ANALYSIS_OPTIONS = (
    *STEP_OPTIONS,
    *MODEL_OPTIONS,
    *NOISE_OPTIONS,
    *ROW_OPTIONS,
    *GROUP_OPTIONS,
    BINS_OPTION,
    *SPLIT_OPTIONS,  # before the values, which would otherwise count as having seen the test rows
    *VALUE_OPTIONS,
    *QUESTION_OPTIONS,
    *PICTURE_OPTIONS,
    Option(
        "follow",
        "",
        "Keep reading a file or pipe that is still being written.",
        details="`fit` prints a report for each change.",
    ),
    Option("ascii", "", "Draw with plain ASCII characters."),
    Option("unicode", "", "Draw with braille and lines, whatever the terminal."),
)

OUTPUT_OPTIONS = (
    Option("json", "", "Strict JSON at full precision; a line each for many fits."),
    Option(
        "format",
        "FORMAT",
        "text, markdown, json, jsonl, csv; for a paper, methods or latex. Else --output's ending decides.",
        choices=("text", "markdown", "json", "jsonl", "csv", "methods", "latex"),
    ),
    Option("full", "", "Add the correlations, every interval, and what it all means."),
    Option("output", "FILE", "Write the report here instead.", short="o", takes="file"),
    Option("plot", "", "Print the plot too."),
    Option(
        "equation",
        "LANGUAGE",
        f"Print only the best fit's equation: {', '.join(LANGUAGES)}.",
        details="A line follows for each name that is a date or an expression.",
        choices=tuple(LANGUAGES),
    ),
    Option("command", "", "Print only the command that repeats this fit."),
    Option(
        "rows",
        "FILE",
        "Write the rows with fitted values as CSV.",
        details="It adds `fitted`, `residual` and `set`; with your own model, `hand_fitted` and "
        "`hand_residual`; with edits, `edit`; with groups, `group`.",
        takes="file",
    ),
    Option("figure", "FILE", "Write a figure: .svg, .png or .pdf.", takes="file"),
    Option("save", "FILE", "Save a workspace for the explorer.", takes="file"),
    Option("force", "", "Overwrite files without asking. Never the data."),
)


def _reading_option(declared: ReadOption) -> Option:
    """These are declared beside the reader, and applied when the source is opened."""

    def read(analysis: Analysis) -> str | bool:
        text: str = getattr(analysis.workspace.source.options, declared.field)
        return text if declared.metavar else text == ON

    return Option(
        declared.field, declared.metavar, declared.help, examples=lambda: declared.examples, read=read
    )


READING_OPTIONS = tuple(map(_reading_option, READ_OPTIONS))
