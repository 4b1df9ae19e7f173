"""A lower layer names the way out, and each front end spells it."""

import ast
import re
from pathlib import Path

import pytest

import handfit as library
from handfit.app.keymap import NAMED, as_keys
from handfit.options import ANALYSIS_OPTIONS, OUTPUT_OPTIONS, READING_OPTIONS
from handfit.remedies import EXPLORER_ONLY, Remedy, remedies_in, remedy, spelled
from support.manual import ROOT
from support.messages import names
from support.user import User

MARKER = re.compile(r"[\ufdd0-\ufdd2]|\\ufdd[0-2]")
TOKEN = remedy("x")[1:13]
LOWER_LAYERS = [
    path
    for folder in ("data", "model", "fitting", "analysis", "store", "plot", "report")
    for path in (ROOT / "tui/handfit" / folder).rglob("*.py")
]


def is_clean(text):
    return not MARKER.search(text) and TOKEN not in text


@pytest.fixture(autouse=True)
def files():
    Path("warns.csv").write_text("x,y\n1,2\n2,4.1\n3,-999\n4,8\n5,10.1\n6,12\n")
    Path("three.csv").write_text("a,b,c\n1,2,3\n2,4,5\n3,6,8\n")


@pytest.mark.parametrize(
    "options", ["", "--ascii", "--json", "--format markdown", "--format csv", "three.csv", "three.csv --json"]
)
def test_the_command_line_spells_options(handfit, options):
    ran = handfit(f"fit warns.csv {options}")
    assert is_clean(ran.out + ran.err)
    assert "--missing none" in ran.err
    if options != "three.csv":  # its table has no room for warnings
        assert "--missing none" in " ".join(ran.out.split())
    if options.startswith("three"):
        assert names(ran.err, "-x -y")


def test_python_spells_options():
    result = library.fit("warns.csv")
    assert is_clean(f"{result} {result.warnings}") and "--missing none" in result.warnings[0]


@pytest.mark.parametrize("seven_bit", [False, True])
def test_the_explorer_spells_keys_and_its_exports_spell_options(seven_bit):
    user = User("warns.csv", seven_bit=seven_bit)
    for view in ("", "5", "view_reading"):
        prose = user.press(view).prose
        assert is_clean(prose) and "--missing" not in prose
        assert "'missing none' (Space f h, Enter)" in prose
    for name in ("r.txt", "r.md", "r.json"):
        user.ask("e", "report", "text", name)
        text = " ".join(Path(name).read_text(encoding="utf-8").split())
        assert is_clean(text) and "--missing none" in text
    assert "Space d a" in User(seven_bit=seven_bit).answer("type", "a, b", "").press("1").prose


def test_users_text_cannot_pass_for_a_remedy(handfit):
    forged = remedy("force").replace(TOKEN, "")
    Path("d.csv").write_text(f"a{forged},b,c\n1,2,3\n2,4,5\n3,6,8\n", encoding="utf-8")
    assert "--force" not in handfit("fit d.csv").err
    wrapped = remedy("table", f"1{forged}")
    assert ([each.name for each in remedies_in(wrapped)], "--force" in spelled(wrapped)) == (["table"], False)


def test_every_remedy_is_an_option_or_has_a_key():
    options = {each.name for each in (*ANALYSIS_OPTIONS, *OUTPUT_OPTIONS, *READING_OPTIONS)}
    source = "".join(path.read_text(encoding="utf-8") for path in LOWER_LAYERS)
    assert set(re.findall(r"""remedy\(\s*["'](\w+)""", source)) <= options | set(EXPLORER_ONLY)
    assert set(EXPLORER_ONLY) <= NAMED.keys()
    assert as_keys(Remedy("model", "decay")) == "decay (m)"


def test_no_lower_layer_writes_out_a_flag_or_a_key():
    found = []
    for path in LOWER_LAYERS:
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        pattern = r"(?<![\w-])--[a-z]{2}|with -[xym]\b|\b[Pp]ress \S"
        found += [(path.name, text) for text in texts if isinstance(text, str) and re.search(pattern, text)]
    assert found == []
