import json
from pathlib import Path

from pytest import approx

from support.user import User

SAMPLE = Path(__file__).parent / "format_2/sample.handfit"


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
    assert not any("changed" in warning for warning in report["warnings"])

    then, now = saved_again(SAMPLE)
    assert (then.pop(("extras", "bands")), now["extras", "show"]) == (False, [])
    assert {place for place in then if now[place] != then[place]} == {
        ("source", "name"),
        ("setup", "split", "text"),
    }


def test_format_3_opens_whole_with_its_steps(handfit):
    """Never change the sample. Stacked, joined and less 0.5, its kept rows lie on 1 + 2x and 3 + 2x."""
    sample = SAMPLE.parents[1] / "format_3/steps.handfit"
    report = handfit("fit --json", sample).json
    assert [each["value"] for each in report["best"]["params"].values()] == approx([1, 3, 2], abs=1e-9)
    assert (report["best"]["n"], report["data"]["subjects"], report["warnings"]) == (14, 4, [])
    assert report["hand"]["params"]["slope"]["value"] == 2.5

    then, now = saved_again(sample)
    assert {place for place in then if now[place] != then[place]} == {
        ("source", "name"),
        ("steps", "joins", 0),
    }
