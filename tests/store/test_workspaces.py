import json
import os
import shutil
import time
from pathlib import Path

import pytest
from pytest import approx

from handfit.store import recovery
from handfit.store.opening import DATA_CHANGED
from handfit.store.workspace_file import Stored, load
from handfit.workspace import Edits, Workspace
from support.user import User

FORMAT_1 = Path(__file__).parent / "format_1"


def worked_on():
    Path("lab").mkdir()
    Path("lab/d.csv").write_text("x,y\n1,2\n2,40\n3,6\n4,99\n5,10\n")
    return (
        User("lab/d.csv")
        .ask("exclude_rows", "4")
        .press("6 down")
        .ask("enter", "4")
        .ask("w", "lab/work.handfit")
    )


def holds_all(later, earlier):
    """A later version may add fields, but may drop or change none."""
    if isinstance(earlier, dict):
        return all(name in later and holds_all(later[name], value) for name, value in earlier.items())
    if isinstance(earlier, list):
        return len(later) == len(earlier) and all(map(holds_all, later, earlier))
    return later == earlier


def test_format_1_opens_whole(handfit):
    """Never change the sample. Its rows lie on y = 1 + 2x once its edits are applied to the right ones."""
    report = handfit("fit --json", FORMAT_1 / "sample.handfit").json
    assert [each["value"] for each in report["best"]["params"].values()] == approx([1, 2, 0], abs=1e-9)
    assert (report["best"]["n"], report["test"]["best"]["n"]) == (7, 3)
    assert report["hand"]["params"]["b"]["value"] == 2.5
    user = User(FORMAT_1 / "sample.handfit")
    assert user.session.analysis.rows.test.rows.tolist() == [6, 7, 10]
    user.ask("w", "again.handfit")

    def choices(path):
        stored = json.loads(Path(path).read_text())["workspace"]
        return stored | {"source": stored["source"] | {"name": ""}}

    then = choices(FORMAT_1 / "sample.handfit")
    for holder in (then, *then["kept"]):
        setup = holder["setup"] = holder.pop("problem")
        assert setup.pop("relative_sigma")
        setup["objective"] = {"kind": "error-bars", "sigma": setup.pop("sigma"), "scaling": "relative"}
    assert then["extras"].pop("bands")
    then["extras"]["show"] = ["band", "prediction"]
    assert holds_all(choices("again.handfit"), then)


@pytest.mark.parametrize(
    ("name", "rows", "line"),
    [("book", 5, [0, 0.1]), ("ledger", 5, [-4, 2]), ("meter", 3, [0, 200])],
    ids=["hidden-percentages", "brackets-and-years", "other-units"],
)
def test_format_1_reads_its_file_as_it_did_then(handfit, name, rows, line):
    """Saved by the first release, each with its third row excluded. The other rows lie on the line."""
    report = handfit("fit --json", FORMAT_1 / f"{name}.handfit").json
    assert [each["value"] for each in report["best"]["params"].values()] == approx(line, abs=1e-9)
    assert report["best"]["n"] == rows
    assert not User(FORMAT_1 / f"{name}.handfit").session.prompt


def test_a_workspace_moves_with_its_data_or_without(handfit):
    worked_on()
    shutil.copy("lab/work.handfit", "alone.json")
    assert handfit("fit alone.json --json").json["best"]["sse"] == approx(0, abs=1e-20)
    Path("lab").rename("moved")
    report = handfit("fit moved/work.handfit --json").json
    assert (report["best"]["sse"], report["warnings"]) == (approx(0, abs=1e-20), [])
    assert "d.csv" in handfit("fit alone.json").err


def test_changed_data_is_noticed_and_edits_find_their_rows(handfit):
    worked_on()
    Path("lab/d.csv").write_text("x,y\n0,0\n1,2\n2,40\n3,6\n4,8\n5,10\n")
    ran = handfit("fit lab/work.handfit --json")
    assert (ran.json["best"]["n"], ran.json["best"]["sse"]) == (6, approx(0, abs=1e-20))
    assert (ran.note("opening").text, ran.note("edits").figures) == (DATA_CHANGED, {"count": 1})


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"handfit_workspace": 4', '"handfit_workspace": 99', "99"),
        ('"kind": "constant"', '"kind": "magic"', "objective.kind"),
        ('"model": "line"', '"model": 7', "setup.model"),
        ('"view": "data"', '"view": "shell"', "look.view"),
        ('"steps": {}', '"steps": {"slope": NaN}', "steps"),
        ('"kept": []', '"kept": [{}]', "workspace.kept"),
        ('"kept": []', '"kept": [], "surprise": 1', "surprise"),
        ('"look"', "", "work.handfit"),
    ],
)
def test_a_bad_workspace_is_refused_and_left_alone(handfit, old, new, says):
    worked_on()
    path = Path("lab/work.handfit")
    path.write_text(text := path.read_text().replace(old, new))
    ran = handfit("fit", path)
    assert (ran.status, says in ran.err, path.read_text()) == (2, True, text)


def test_opening_a_workspace_writes_nothing():
    before = sorted(FORMAT_1.iterdir())
    assert User(FORMAT_1 / "sample.handfit").explorer.autosave.flush()
    assert (sorted(FORMAT_1.iterdir()), list(Path().iterdir())) == (before, [])


def test_work_is_kept_by_itself_privately_and_apart():
    first, second = User("penguins").press("right"), User("penguins").press("left")
    deadline = time.monotonic() + 30
    while len(recovery.recovered()) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert {each.stored.workspace for each in recovery.recovered()} == {first.workspace, second.workspace}
    assert {path.stat().st_mode & 0o077 for path in Path("state/handfit").rglob("*")} == {0}


def test_opening_another_table_does_not_bury_typed_rows():
    user = User().answer("type", "a, b", "1 2", "").ask("o", "penguins")
    user.explorer.autosave.flush()
    assert sorted(len(each.stored.workspace.edits.added) for each in recovery.recovered()) == [0, 1]


def test_old_copies_are_pruned_unless_they_hold_the_only_data(handfit):
    for workspace in (Workspace(), Workspace(edits=Edits(added=((("x", "1"),),)))):
        slot = recovery.Slot.new()
        slot.save(Stored(workspace, ""), None)
        os.utime(slot.path, (0, 0))
        slot.release()
    recovery.prune()
    (left,) = recovery.recovered()
    assert load(left.path).workspace.edits.added
    assert f"{left.name}  19" in handfit("recovered").out
    assert (handfit("recovered --delete", left.name).out, recovery.recovered()) == ("", [])


def test_an_unwritable_home_gets_one_message():
    Path("state").write_text("not a folder")
    user = User("penguins").press("right")
    assert not user.explorer.autosave.flush()
    assert "state" in user.prose  # the folder
    user.press("right").explorer.autosave.flush()
    assert "state" not in user.prose
    assert user.yours("slope") == 10


def test_work_that_an_explorer_has_open_is_not_deleted(handfit):
    slot = recovery.Slot.new()
    slot.save(Stored(Workspace(), ""), None)
    (kept,) = recovery.recovered()
    assert handfit("recovered --delete", kept.name).refuses(kept.name)
    assert recovery.Slot.take_over(kept) is None and kept.path.exists()
    slot.release()


def test_format_2_keeps_labels_that_read_as_one_number_in_one_group(handfit):
    rows = (f"{x},{2 * x},{batch}\n" for batch in ("1.1", "1.10", "2") for x in range(3))
    Path("d.csv").write_text("x,y,batch\n" + "".join(rows))
    setup = {"x": "x", "y": "y", "grouping": {"by": ["batch"]}}
    body = {"source": {"kind": "file", "name": "d.csv"}, "setup": setup}
    Path("w.handfit").write_text(json.dumps({"handfit_workspace": 2, "workspace": body}))
    records = map(json.loads, handfit("fit w.handfit --json").out.splitlines())
    assert [each["best"]["n"] for each in records] == [6, 3]
