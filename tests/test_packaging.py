import tomllib

from support.manual import ROOT


def test_every_package_is_listed_for_the_wheel():
    """An editable install finds one that is not, so nothing else would notice."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(each.parent.relative_to(ROOT / "tui").parts) for each in ROOT.glob("tui/**/__init__.py")
    }
    assert set(listed) == {*found, "handfit.datasets"}
