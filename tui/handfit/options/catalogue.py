"""The table of options. They are applied, listed and written into a command in this order."""

from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.data import READ_OPTIONS, ReadOption
from handfit.model import LANGUAGES, PRESETS, own_presets
from handfit.options import applying
from handfit.options.group_options import GROUP_OPTIONS
from handfit.options.noise import NOISE_OPTIONS
from handfit.options.option import ON, Option
from handfit.options.picture import PICTURE_OPTIONS
from handfit.options.row_options import ROW_OPTIONS
from handfit.options.step_options import BINS_OPTION, STEP_OPTIONS
from handfit.workspace import AUTO

ANALYSIS_OPTIONS = (
    *STEP_OPTIONS,
    Option(
        "x",
        "COL",
        "A column's name, its position from 1, an expression such as log(body), or row.",
        takes="column",
        apply=applying.apply_model,
        read=applying.read_x,
    ),
    Option(
        "y",
        "COL",
        "Likewise for y. Repeats, a pattern such as 'w*' or a range such as 2-97 make groups.",
        takes="column",
        repeats=True,
        apply=applying.apply_model,
        read=lambda analysis: analysis.setup.grouping.columns or analysis.setup.y,
    ),
    Option(
        "model",
        "MODEL",
        "A preset, or a formula such as 'a*exp(-x/tau) + c'; line unless given. "
        "Repeat it, or give auto, to rank models.",
        details="See [formulas](formulas.md).",
        short="m",
        repeats=True,
        examples=lambda: (AUTO, *PRESETS, *own_presets().presets),
        apply=applying.apply_model,
        check=applying.given_candidates,
        read=applying.read_model,
    ),
    Option(
        "preset",
        "NAME=DEF",
        "Define a preset for this fit, as in 'root=a*sqrt(x) + c'.",
        repeats=True,
        apply=applying.apply_model,
        check=applying.given_presets,
        read=applying.read_presets,
    ),
    Option(
        "where",
        "COND",
        "Keep the rows that match, as in 'state==\"treated\"'.",
        apply=lambda analysis, given: analysis.workspace.with_filter(given.get("where")),
        read=lambda analysis: analysis.setup.where,
    ),
    Option(
        "exclude",
        "3,7,10-12",
        "Leave out data rows, counted from 1.",
        details="A plate's row may be given as its well, `B3`; one cell of a stack is `7:rep2`.",
        repeats=True,
        apply=applying.apply_exclusions,
        read=applying.read_exclusions,
    ),
    *NOISE_OPTIONS,
    *ROW_OPTIONS,
    *GROUP_OPTIONS,
    BINS_OPTION,
    # The split comes before the values, which would otherwise count as having seen its test rows.
    Option(
        "split",
        "SPEC",
        "Test rows: 0.25, last:0.25, 'x>=1990', kfold:5 or loo.",
        details="See [splits](definitions.md#splits).",
        examples=lambda: ("0.25", "last:0.25", "kfold:5", "loo"),
        apply=applying.apply_split,
        check=applying.given_split,
        read=applying.read_split,
    ),
    Option(
        "seed",
        "N",
        "Deals a random split; 0 unless given.",
        apply=applying.apply_split,
        check=applying.given_seed,
        read=applying.read_seed,
    ),
    Option(
        "test",
        "FILE",
        "Take the test rows from another file.",
        takes="file",
        apply=applying.apply_split,
        read=lambda analysis: analysis.setup.test_file,
    ),
    Option(
        "fix",
        "c=0",
        "Hold parameters.",
        repeats=True,
        apply=applying.apply_values,
        read=lambda analysis: applying.assignments(analysis.fixed),
    ),
    Option(
        "set",
        "a=1,b=2",
        "Your own model, also tried as a start. Parameters left out are auto.",
        repeats=True,
        apply=applying.apply_values,
        read=applying.read_hand,
    ),
    Option(
        "predict",
        "2,3",
        "y at these x, with intervals.",
        details="A date is written `2024-03-01`.",
        repeats=True,
        apply=applying.apply_questions,
        read=lambda analysis: ",".join(map(repr, analysis.workspace.extras.predict)),
    ),
    Option(
        "invert",
        "0.4",
        "x from a new reading of y, with its interval.",
        details="For a transformed y, see [definitions](definitions.md#uncertainty).",
        repeats=True,
        apply=applying.apply_questions,
        read=lambda analysis: ",".join(map(repr, analysis.workspace.extras.invert)),
    ),
    Option(
        "unknowns",
        "",
        "x for every row that has a y and no x, with its interval.",
        details="See [unknowns](noise.md#unknowns).",
        apply=lambda analysis, _: analysis.workspace.with_setup(unknowns=True).with_look(show_best=True),
        read=lambda analysis: analysis.setup.unknowns,
    ),
    Option(
        "predict_file",
        "FILE",
        "y for every row of another file, with intervals.",
        takes="file",
        apply=lambda analysis, given: analysis.workspace.with_extras(
            predict_file=str(Path(given.get("predict_file")).absolute())
        ),
        read=lambda analysis: (name := analysis.workspace.extras.predict_file) and Path(name),
    ),
    Option(
        "chance",
        "SPEC",
        "Refit shuffle:1000 or resample:1000 times; a seed may follow, as in shuffle:1000:7.",
        details="See [chance](definitions.md#chance).",
        examples=lambda: ("shuffle:1000", "resample:1000"),
        apply=applying.apply_chance,
        check=applying.given_chance,
        read=applying.read_chance,
    ),
    Option(
        "label",
        "COL",
        "Names the points.",
        details="Else the first text column with distinct values does, or the row number.",
        takes="column",
        apply=applying.apply_marking,
    ),
    Option(
        "colour",
        "COL",
        "Colours and marks the points by a text column.",
        aliases=("color",),
        takes="column",
        apply=applying.apply_marking,
    ),
    *PICTURE_OPTIONS,
    Option(
        "follow",
        "",
        "Keep reading a file or pipe that is still being written.",
        details="`fit` prints a report for each change.",
    ),
    Option("ascii", "", "7-bit output, whatever the terminal seems to need."),
    Option("unicode", "", "The opposite."),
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
        "`hand_residual`; with edits, `edit`.",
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
