"""Holding rows back for testing."""

import re
from pathlib import Path

from handfit.analysis.cache import if_ready
from handfit.analysis.rows.holdout import pinned
from handfit.app.commands.files import ask_for_file
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.fitting.splits import Split, parse_split
from handfit.report.sentences import split_in_words

commands = Commands()


def set_split(session: Session, split: Split | None) -> None:
    analysis = session.analysis
    workspace = session.workspace.with_split(split and pinned(split, analysis.binding, analysis.edited))
    split = workspace.setup.split
    session.propose(
        workspace.with_look(fold=0, show_best=workspace.look.show_best or bool(split and split.has_folds))
    )
    text = (
        f"Test rows: {split_in_words(split, workspace.setup.subject)}."
        if split
        else "No split: every row is fitted."
    )
    if if_ready(lambda: session.hand_model.seen_test):
        text += " Your values have seen them; 0 starts again."
    session.say(text)


@commands.add(
    "split",
    "Split into train and test",
    keys="s",
    menu="ts",
    words="holdout cross validation validate kfold loo overfitting",
    value=lambda session: split_in_words(split) if (split := session.workspace.setup.split) else "none",
    remedy="test",
)
def choose_split(session: Session) -> None:
    now = session.workspace.setup.split

    def use(split: Split | None) -> None:
        set_split(session, split)
        if split and session.workspace.look.view == "fit":
            session.go_to("split")

    def submit(text: str) -> None:
        if text == "file":
            ask_for_file(session, "Test rows from", lambda name: use(_test_file(name)))
        else:
            use(_typed(text))

    def preview(text: str) -> str:
        return f"Test rows: {split_in_words(split)}." if text != "file" and (split := _typed(text)) else ""

    seed = (now.seed + 1) % 2**32 if now and now.kind == "random" else 1
    choices = [
        Choice("0.25", "a random quarter"),
        Choice(f"{now.spec if now and now.kind == 'random' else 0.25} seed {seed}", "dealt another way"),
        Choice("last:0.25", "the quarter with the largest x"),
        Choice("kfold:5", "five folds, each tested in turn"),
        Choice("loo", "leave out one row at a time"),
        Choice("file", "test rows from another file"),
        Choice("none", "fit every row"),
    ]
    text = (
        "" if now is None or now.kind == "file" else now.spec + (f" seed {now.seed}" if now.is_seeded else "")
    )
    hint = "Type a share, or a condition for the test rows such as x>=1990."
    session.prompt = Prompt(
        "Split",
        submit,
        choices=choices,
        text=text,
        hint=hint,
        preview=preview,
        current=None if now else "0.25",
        examples=True,
    )


def _typed(text: str) -> Split | None:
    if text.lower() in ("", "none", "off"):
        return None
    seeded = re.fullmatch(r"(.*?)[\s,]+seed\s*=?\s*(\d{1,12})", text, re.IGNORECASE)
    return parse_split(seeded[1], int(seeded[2])) if seeded else parse_split(text)


def _test_file(name: str) -> Split:
    if not (path := Path(name).absolute()).is_file():
        raise InputError(f"There is no file named '{name}'.")
    return Split("file", text=str(path))
