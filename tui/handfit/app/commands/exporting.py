"""Taking results away: figures, reports, rows, equations and the command."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from handfit.analysis.results.findings import has_hand
from handfit.app.commands.saving import ask_to_save, ask_where, file_stem
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.remedies import remedy
from handfit.report import exported_rows, exports
from handfit.report.command_line import fit_arguments, fit_command, short_path
from handfit.report.printed_equation import equation_text
from handfit.report.printed_plot import plot_text
from handfit.report.writers import refuse_binary_ending
from handfit.store.safe_writing import write_atomically

commands = Commands()

_LANGUAGES = {"Python": ".py", "R": ".R", "spreadsheet": ".txt", "LaTeX": ".tex"}
_FIGURE_FORMATS = {"PDF": "for a paper", "SVG": "to edit in a drawing program", "PNG": "for slides and mail"}
_NAME_HINT = "Enter takes this name, or type another."
_WORDING = {"title": "title", "x name": "x_title", "y name": "y_title"}

_Maker = Callable[[Path], exports.Contents]


@commands.add(
    "export",
    "Export a report, rows, equation…",
    keys="e",
    menu="fe",
    words="save write copy print results csv json markdown latex python methods command",
    in_lessons=False,
)
def export(session: Session) -> None:
    def report(name: str, about: str, ending: str, file_format: str = "") -> Choice:
        def make(path: Path) -> exports.Contents:
            return exports.report_contents(session.analysis, path, session.document.notes, file_format)

        return _file_choice(session, name, about, ending, make)

    def kind(name: str, about: str, *formats: Choice) -> Choice:
        return Choice(name, about, run=partial(_ask_which, session, f"Export the {name} as", formats))

    def fitted_rows(_: Path) -> exports.Contents:
        return exported_rows.rows_contents(session.analysis, session.pipe)

    def table(_: Path) -> exports.Contents:
        return exported_rows.table_contents(session.analysis, session.pipe)

    session.jobs.retry()  # a fit that was cancelled is wanted after all
    kinds = [
        Choice("figure", "the plot: PDF, SVG, PNG or text", run=partial(export_figure, session)),
        kind(
            "report",
            "text, Markdown or JSON",
            report("text", "as view 5 shows it", "-report.txt"),
            report("Markdown", "for a notebook", "-report.md"),
            report("JSON", "at full precision, for a program", "-report.json"),
        ),
        kind(
            "results",
            "estimates, unknowns or predictions: CSV or LaTeX",
            report("CSV", "for a spreadsheet", "-results.csv", "csv"),
            report("LaTeX", "a table of the parameters", "-parameters.tex", "latex"),
        ),
        kind(
            "rows",
            "the data, with or without residuals: CSV",
            _file_choice(
                session, "with the fit", "CSV with ŷ, residual, and train or test", "-rows.csv", fitted_rows
            ),
            _file_choice(session, "data only", "CSV of the table, with your edits", "-table.csv", table),
        ),
        kind(
            "equation",
            "Python, R, spreadsheet or LaTeX",
            *(Choice(name, run=partial(_equation, session, name)) for name in _LANGUAGES),
        ),
        report("methods", "a paragraph on how the fit was made", "-methods.txt", "methods"),
        Choice("command", "the handfit fit line that repeats this", run=partial(_command, session)),
    ]
    _ask_which(session, "Export what?", kinds)


@commands.add(
    "figure",
    "Export a figure",
    menu="fg",
    words="save plot picture image graph chart png pdf svg print paper title",
    in_lessons=False,
)
def export_figure(session: Session) -> None:
    def plot(_: Path) -> exports.Contents:
        screen = session.screen
        text = plot_text(
            session.analysis, max(screen.width, 60), max(screen.height - 2, 16), screen.seven_bit
        )
        return lambda _: [text]

    session.jobs.retry()
    stem = file_stem(session)
    choices = [
        Choice(name, about, run=partial(_ask_for_figure, session, f"{stem}-figure.{name.lower()}"))
        for name, about in _FIGURE_FORMATS.items()
    ]
    choices.append(_file_choice(session, "text", "drawn with characters, as here", "-plot.txt", plot))
    preview = partial(session.go_to, "figure")
    choices.append(Choice("preview", "see it here first; choose its parts and its size", run=preview))
    choices += [Choice(word, "reword it first", run=partial(_reword, session, word)) for word in _WORDING]
    _ask_which(session, "Export the figure as", choices)


def _ask_for_figure(session: Session, name: str) -> None:
    drawn: list[str] = []  # what the worker says of it

    def figure(path: Path) -> exports.Contents:
        return exports.figure_contents(session.analysis, path, drawn.append)

    _ask_to_write(session, name, figure, remark=lambda: f": {drawn[-1]}. {remedy('view_figure')} previews it")


def _ask_which(session: Session, title: str, offers: Sequence[Choice]) -> None:
    """A figure's file name may be typed in place of a choice."""

    def choices(typed: str) -> list[Choice]:
        if Path(typed).suffix[1:].upper() in _FIGURE_FORMATS:
            return [
                Choice(typed, "the figure, under this name", run=partial(_ask_for_figure, session, typed))
            ]
        return [replace(each, keywords=each.about) for each in offers]

    session.prompt = Prompt(title, choices=choices, hint="Choose with the arrows, or type.", is_search=True)


def _file_choice(session: Session, name: str, about: str, ending: str, make: _Maker) -> Choice:
    return Choice(name, about, run=partial(_ask_to_write, session, file_stem(session) + ending, make))


def _reword(session: Session, word: str) -> None:
    field = _WORDING[word]

    def submit(text: str) -> None:
        session.change(session.workspace.with_extras(**{field: text}))
        export_figure(session)

    session.prompt = Prompt(
        f"The figure's {word}",
        submit,
        text=getattr(session.workspace.extras, field),
        hint="An empty line restores the default.",
    )


def _equation(session: Session, language: str) -> None:
    by_hand = has_hand(session.analysis) and not session.workspace.look.show_best
    text = equation_text(session.analysis, language.lower(), by_hand)
    whose = "Your curve" if by_hand else "The best fit"
    _offer_text(session, text, f"{whose} for {language}", f"-equation{_LANGUAGES[language]}")


def _command(session: Session) -> None:
    def offer(arguments: list[str]) -> None:
        _offer_text(
            session, fit_command(arguments, session.screen.seven_bit) + "\n", "The command", "-command.sh"
        )

    if arguments := fit_arguments(session.analysis):
        offer(arguments)
        return
    hint = "Options alone cannot say all this, so the command reads a saved workspace."
    ask_to_save(session, hint, lambda path: offer([short_path(path)]))


def _offer_text(session: Session, text: str, what: str, ending: str) -> None:
    """Not every terminal passes a copy on to the clipboard, so it is also shown, saved and printed."""
    session.requests.clipboard = text
    session.requests.print_on_exit[f"{what}, as exported:"] = text
    hint = f"{text}Sent to the clipboard if the terminal allows, and printed when you quit."
    name = file_stem(session) + ending
    _ask_to_write(session, name, lambda _: lambda progress: [text], f"{what}: save it as", hint)


def _ask_to_write(
    session: Session,
    name: str,
    make: _Maker,
    title: str = "Write to",
    hint: str = _NAME_HINT,
    remark: Callable[[], str] = str,
) -> None:
    def write(path: Path) -> None:
        if Path(name).suffix[1:].upper() not in _FIGURE_FORMATS:
            refuse_binary_ending(path)
        contents = make(path)
        session.in_background(
            "write",
            f"writing {path.name}",
            lambda progress: write_atomically(path, contents(progress)),
            lambda _: session.say(f"Wrote {path}{remark()}."),
        )

    ask_where(session, title, name=name, hint=hint, write=write)
