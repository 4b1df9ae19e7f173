"""Saving the workspace and taking results away. Nothing is overwritten unasked, and the data never."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from handfit.analysis.inputs.sources import title_of
from handfit.analysis.results.findings import has_hand
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.report import exported_rows, exports
from handfit.report.command_line import fit_arguments, fit_command, short_path
from handfit.report.printed_equation import equation_text
from handfit.report.printed_plot import plot_text
from handfit.store import workspace_file
from handfit.store.opening import piped_bytes
from handfit.store.safe_writing import refuse_sources, write_atomically

commands = Commands()

_LANGUAGES = {"Python": ".py", "R": ".R", "spreadsheet": ".txt", "LaTeX": ".tex"}
_FIGURE_FORMATS = {"PDF": "for a paper", "SVG": "to edit in a drawing program", "PNG": "for slides and mail"}
_NAME_HINT = "Enter takes this name, or type another."
_WORDING = {"title": "title", "x name": "x_title", "y name": "y_title"}

_Maker = Callable[[Path], exports.Contents]
_Receipt = Callable[[Path], str]
_Options = dict[str, tuple[str, Callable[[], None]]]  # by name: a few words, and the next step


@commands.add(
    "save", "Save the workspace", keys="w", menu="fw", words="write store session work", in_lessons=False
)
def save_workspace(session: Session) -> None:
    _ask_to_save(session, "Everything you chose, as JSON. It still opens when moved together with its data.")


def _ask_to_save(session: Session, hint: str, then: Callable[[Path], None] | None = None) -> None:
    def write(path: Path) -> None:
        stored = workspace_file.Stored(session.workspace, session.table.fingerprint)
        workspace_file.save(path, stored, piped_bytes(session.workspace.source, session.pipe))
        session.document = replace(
            session.document,
            saved_as=path.absolute(),
            saved_state=session.workspace,
            saved_digest=workspace_file.digest_of(path),
            saved_here=True,
        )
        session.say(f"Saved. Open it again with: handfit {short_path(path)}")
        if then:
            then(path)

    def beside(path: Path) -> list[Path]:
        copy = workspace_file.piped_data_beside(path)
        is_own = str(copy.absolute()) == session.workspace.source.name
        return [copy] if session.workspace.source.kind == "piped" and not is_own else []

    if not session.table.columns:
        raise InputError("There is nothing to save yet. Press o to open a table.")
    name = (
        short_path(session.document.saved_as)
        if session.document.saved_as
        else _stem(session) + workspace_file.SUFFIX
    )
    own = session.document.saved_as if session.document.saved_here else None
    _ask_where(session, "Save the workspace as", name=name, hint=hint, write=write, beside=beside, own=own)


@commands.add(
    "export",
    "Export a report, rows, equation…",
    keys="e",
    menu="fe",
    words="save write copy print results csv json markdown latex python methods command",
    in_lessons=False,
)
def export(session: Session) -> None:
    def file(make: _Maker, ending: str) -> Callable[[], None]:
        return _file_writer(session, make, ending)

    def report(path: Path, file_format: str = "") -> exports.Contents:
        return exports.report_contents(session.analysis, path, session.document.notes, file_format)

    def formats(what: str, options: _Options) -> Callable[[], None]:
        return lambda: _ask_which(session, f"Export the {what} as", options)

    session.jobs.retry()  # a fit that was cancelled is wanted after all
    reports: _Options = {
        "text": ("as view 5 shows it", file(report, "-report.txt")),
        "Markdown": ("for a notebook", file(report, "-report.md")),
        "JSON": ("at full precision, for a program", file(report, "-report.json")),
    }
    results: _Options = {
        "CSV": ("for a spreadsheet", file(partial(report, file_format="csv"), "-results.csv")),
        "LaTeX": ("a table of the parameters", file(partial(report, file_format="latex"), "-parameters.tex")),
    }
    rows: _Options = {
        "with the fit": (
            "CSV with ŷ, residual, and train or test",
            file(lambda _: exported_rows.rows_contents(session.analysis, session.pipe), "-rows.csv"),
        ),
        "data only": (
            "CSV of the table, with your edits",
            file(lambda _: exported_rows.table_contents(session.analysis, session.pipe), "-table.csv"),
        ),
    }
    equations: _Options = {name: ("", partial(_equation, session, name)) for name in _LANGUAGES}
    methods = file(partial(report, file_format="methods"), "-methods.txt")
    kinds: _Options = {
        "figure": ("the plot: PDF, SVG, PNG or text", partial(export_figure, session)),
        "report": ("text, Markdown or JSON", formats("report", reports)),
        "results": ("estimates, unknowns or predictions: CSV or LaTeX", formats("results", results)),
        "rows": ("the data, with or without residuals: CSV", formats("rows", rows)),
        "equation": ("Python, R, spreadsheet or LaTeX", formats("equation", equations)),
        "methods": ("a paragraph on how the fit was made", methods),
        "command": ("the handfit fit line that repeats this", partial(_command, session)),
    }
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
    options: _Options = {
        name: (about, partial(_ask_for_figure, session, f"{_stem(session)}-figure.{name.lower()}"))
        for name, about in _FIGURE_FORMATS.items()
    }
    options["text"] = "drawn with characters, as here", _file_writer(session, plot, "-plot.txt")
    if session.analysis.is_grouped:
        write = partial(_ask_for_figure, session, f"{_stem(session)}-panels.pdf", panels=True)
        options["panels"] = "one for each group; the name may end in .pdf, .svg or .png", write
    options["preview"] = "see it here first; choose its parts and its size", partial(session.go_to, "figure")
    options |= {word: ("reword it first", partial(_reword, session, word)) for word in _WORDING}
    _ask_which(session, "Export the figure as", options)


def _ask_for_figure(session: Session, name: str, panels: bool = False) -> None:
    drawn: list[str] = []  # what the worker says of it

    def figure(path: Path) -> exports.Contents:
        workspace = session.workspace.with_extras(panels=True) if panels else session.workspace
        return exports.figure_contents(session.analysis.of(workspace), path, drawn.append)

    def wrote(path: Path) -> str:
        return f"Wrote {path}: {drawn[-1]}. {remedy('view_figure')} previews it."

    _ask_to_write(session, name, _NAME_HINT, figure, wrote=wrote)


def _ask_which(session: Session, title: str, options: _Options) -> None:
    """A figure's file name may be typed in place of a choice."""

    def names_figure(text: str) -> bool:
        return Path(text).suffix[1:].upper() in _FIGURE_FORMATS

    def pick(name: str) -> None:
        if names_figure(name):
            _ask_for_figure(session, name)
        elif name in options:
            options[name][1]()
        else:
            raise InputError("Choose one from the list.")

    def choices(typed: str) -> list[Choice]:
        if names_figure(typed):
            return [Choice(typed, "the figure, under this name")]
        return [Choice(name, about, keywords=about) for name, (about, _) in options.items()]

    session.ask(Prompt(title, pick, choices=choices, hint="Choose with the arrows, or type.", is_search=True))


def _wrote(path: Path) -> str:
    return f"Wrote {path}."


def _file_writer(session: Session, make: _Maker, ending: str) -> Callable[[], None]:
    return lambda: _ask_to_write(session, _stem(session) + ending, _NAME_HINT, make)


def _reword(session: Session, word: str) -> None:
    field = _WORDING[word]

    def submit(text: str) -> None:
        session.change(session.workspace.with_extras(**{field: text}))
        export_figure(session)

    session.ask(
        Prompt(
            f"The figure's {word}",
            submit,
            text=getattr(session.workspace.extras, field),
            hint="An empty line restores the default.",
        )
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
    _ask_to_save(session, hint, lambda path: offer([short_path(path)]))


def _offer_text(session: Session, text: str, what: str, ending: str) -> None:
    """Not every terminal passes a copy on to the clipboard, so it is also shown, saved and printed."""
    session.requests.clipboard = text
    session.requests.print_on_exit[f"{what}, as exported:"] = text
    hint = f"{text}Sent to the clipboard if the terminal allows, and printed when you quit."
    _ask_to_write(
        session, _stem(session) + ending, hint, lambda _: lambda progress: [text], f"{what}: save it as"
    )


def _ask_to_write(
    session: Session, name: str, hint: str, make: _Maker, title: str = "Write to", *, wrote: _Receipt = _wrote
) -> None:
    def write(path: Path) -> None:
        contents = make(path)
        session.in_background(
            "write",
            f"writing {path.name}",
            lambda progress: write_atomically(path, contents(progress)),
            lambda _: session.say(wrote(path)),
        )

    _ask_where(session, title, name=name, hint=hint, write=write)


def _ask_where(
    session: Session,
    title: str,
    *,
    name: str,
    hint: str,
    write: Callable[[Path], None],
    beside: Callable[[Path], list[Path]] = lambda _: [],
    own: Path | None = None,
) -> None:
    """`own` is a file that this explorer wrote, and may write again without asking."""

    def ask_again(offered: str) -> None:
        _ask_where(session, title, name=offered, hint=hint, write=write, beside=beside, own=own)

    def submit(text: str) -> None:
        if not text:
            raise InputError("Type a name for the file.")
        path = Path(os.path.expanduser(text))  # noqa: PTH111  (it never raises)
        targets = [path, *beside(path)]
        for target in targets:
            refuse_sources(target, workspace_file.data_files(session.workspace))
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not an ordinary file. Choose another name.")
        if _was_written_by_another(session, path):
            other = _unused_name(path)
            _ask_about_conflict(
                session,
                path,
                overwrite=lambda: write(path),
                rename=lambda: ask_again(other),
            )
            return
        existing = [each for each in targets if each.exists()]
        if not existing or path.absolute() == own:
            write(path)
            return

        def confirm(answer: str) -> None:
            if answer == "yes":
                write(path)
            else:
                ask_again(text)

        choices = [Choice("no", "choose another name"), Choice("yes", "overwrite it")]
        session.ask(Prompt(f"{existing[0].name} exists. Overwrite it?", confirm, choices=choices))

    session.ask(Prompt(title, submit, text=name, hint=hint))


def _was_written_by_another(session: Session, path: Path) -> bool:
    saved_as = session.document.saved_as
    if not (saved_as and path.exists() and saved_as.exists() and path.samefile(saved_as)):
        return False
    return workspace_file.digest_of(path) != session.document.saved_digest


def _ask_about_conflict(
    session: Session, path: Path, *, overwrite: Callable[[], None], rename: Callable[[], None]
) -> None:
    session.ask(
        Prompt(
            f"{path.name} has changed since you {'saved' if session.document.saved_here else 'opened'} it",
            lambda answer: overwrite() if answer == "overwrite" else rename(),
            choices=[
                Choice("keep both", "save yours under another name"),
                Choice("overwrite", "lose what was saved there, with any rows typed in"),
            ],
            hint="Another explorer may have saved its work there.",
        )
    )


def _unused_name(path: Path) -> str:
    names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return short_path(next(name for name in names if not name.exists()))


def _stem(session: Session) -> str:
    return re.sub(r"[^\w.-]+", "-", Path(title_of(session.workspace.source)).stem).strip("-.") or "fit"
