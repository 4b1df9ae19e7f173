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


def test_format_2_opens_whole(handfit):
    """Never change the sample. Its rows and its test rows lie on y = 1 + 2x once its edits are applied."""
    report = handfit("fit --json", SAMPLE).json
    assert [each["value"] for each in report["best"]["params"].values()] == approx([1, 2, 0], abs=1e-9)
    assert report["best"]["derived"]["zero"]["value"] == approx(-0.5)
    assert (report["best"]["n"], report["test"]["best"]["n"]) == (9, 2)
    assert report["test"]["best"]["sse"] == approx(0, abs=1e-15)
    assert report["hand"]["params"]["b"]["value"] == 2.5
    assert not any("changed" in warning for warning in report["warnings"])

    User(SAMPLE).ask("w", "again.handfit")
    then, now = (
        dict(leaves(json.loads(Path(each).read_text())["workspace"])) for each in (SAMPLE, "again.handfit")
    )
    assert (then.pop(("extras", "bands")), now["extras", "show"]) == (False, [])
    assert {place for place in then if now[place] != then[place]} == {
        ("source", "name"),
        ("setup", "split", "text"),
    }
