import json
from pathlib import Path

import pytest
from pytest import approx

from handfit.store.opening import DATA_CHANGED, TEST_FILE_CHANGED
from support.user import User

SAMPLE = Path(__file__).parent / "format_2/sample.handfit"
FORMAT_3 = Path(__file__).parent / "format_3"


def leaves(value, place=()):
    if isinstance(value, dict | list) and value:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*place, key))
    else:
        yield place, value


def saved_again(sample):
    """Its choices, and those of a copy that the explorer saves."""
    User(sample).ask("w", "again.handfit")
    return (
        dict(leaves(json.loads(Path(each).read_text())["workspace"])) for each in (sample, "again.handfit")
    )


def test_format_2_opens_whole(handfit):
    """Never change the sample. Its rows and its test rows lie on y = 1 + 2x once its edits are applied."""
    report = handfit("fit --json", SAMPLE).json
    assert [each["value"] for each in report["best"]["params"].values()] == approx([1, 2, 0], abs=1e-9)
    assert report["best"]["derived"]["zero"]["value"] == approx(-0.5)
    assert (report["best"]["n"], report["test"]["best"]["n"]) == (9, 2)
    assert report["test"]["best"]["sse"] == approx(0, abs=1e-15)
    assert report["hand"]["params"]["b"]["value"] == 2.5
    assert not {DATA_CHANGED, TEST_FILE_CHANGED} & set(report["warnings"])

    then, now = saved_again(SAMPLE)
    assert (then.pop(("extras", "bands")), now["extras", "show"]) == (False, [])
    assert {place for place in then if now[place] != then[place]} == {
        ("source", "name"),
        ("setup", "split", "text"),
    }


def test_format_3_opens_whole_with_its_steps(handfit):
    """Never change the sample. Stacked, joined and less 0.5, its kept rows lie on 1 + 2x and 3 + 2x."""
    report = handfit("fit --json", FORMAT_3 / "steps.handfit").json
    assert [each["value"] for each in report["best"]["params"].values()] == approx([1, 3, 2], abs=1e-9)
    assert (report["best"]["n"], report["data"]["subjects"], report["warnings"]) == (14, 4, [])
    assert report["hand"]["params"]["slope"]["value"] == 2.5


def test_format_3_opens_whole_with_a_system_and_limits(handfit):
    """Never change the sample. Its runs start at 10 and 6, with rates 0.5 and 0.2, and are off by 0.02."""
    report = handfit("fit --json", FORMAT_3 / "system.handfit").json
    values = {name: each["value"] for name, each in report["best"]["params"].items()}
    assert values == approx({"k1": 0.5, "k2": 0.2, "A0[a]": 10, "A0[b]": 6}, rel=0.01)
    assert report["best"]["params"]["A0[b]"]["fixed"]
    assert (report["best"]["n"], report["data"]["censored"]) == (32, 3)


def test_format_3_opens_whole_with_a_plate_in_bins(handfit):
    """Never change the sample. Its twelve wells fall in five bins."""
    report = handfit("fit --json", FORMAT_3 / "bins.handfit").json
    assert (report["best"]["n"], report["best"]["params"]["mean"]["value"]) == (5, approx(12 / 5))
    assert report["noise"] == "counts"


@pytest.mark.parametrize(("version", "kept"), [(3, [1, 2, 3, 4, 5]), (4, [1, 2, 3, 4, 5, *range(11, 17)])])
def test_plates_keep_their_columns_and_their_excluded_well(handfit, version, kept):
    """Never change the samples. In format 3, plates with different titles had a column each."""
    best = handfit("fit --json", Path(__file__).parent / f"format_{version}/plates.handfit").json["best"]
    assert (best["n"], best["params"]["mean"]["value"]) == approx((len(kept), sum(kept) / len(kept)))


@pytest.mark.parametrize("name", ["steps", "system", "bins"])
def test_format_3_is_saved_again_as_it_was_but_for_its_paths(name):
    then, now = saved_again(FORMAT_3 / f"{name}.handfit")
    changed = {place for place in then if now[place] != then[place]}
    assert changed - {("steps", "joins", 0), ("source", "options", "rules")} == {("source", "name")}
