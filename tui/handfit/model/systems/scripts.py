"""Differential equations with their values, for other tools. In Python and R that is a whole program."""

import keyword
import re
from collections.abc import Iterator, Mapping

import numpy as np

from handfit.errors import InputError
from handfit.model.languages import LANGUAGES
from handfit.model.model import Model
from handfit.model.program import compute
from handfit.model.systems.system import System, of_amounts
from handfit.model.tree import (
    Computed,
    Indicator,
    Node,
    Parameter,
    Values,
    Variable,
    Variables,
    rewrite,
    walk,
    with_values,
)
from handfit.model.writing import Plain
from handfit.text import inert

_SHOWN_TIMES = 11
_TAKEN = frozenset(
    {"np", "scipy", "data", "pi", "rates", "curves", "states", "times", "start", "solution", "solve_ivp"}
    | {"print", "name", "values", "function", "repeat", "next", "TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}
    | {"integrated", *keyword.kwlist}
)

# Base R has no integrator. This is the linearly implicit Euler method, extrapolated to order four.
_R_INTEGRATOR = """\
# The states at rising times, a row for each. It suits stiff equations too, and needs no package.
integrated <- function(rates, y, t, times, longest) {
  h <- (max(times) - t)*1e-9
  found <- NULL
  for (end in times) {
    while (t < end) {
      h <- min(h, end - t, longest)
      size <- abs(y) + 1e-6*max(abs(y), abs(h*rates(t, y))) + 1e-100
      d <- diag(1e-7*size, length(y))
      J <- sapply(seq_along(y), function(j) (rates(t, y + d[, j]) - rates(t, y))/d[j, j])
      ends <- matrix(ncol = 4, sapply(1:4, function(n) {
        W <- solve(diag(length(y)) - h/n*J, tol = 0)
        for (i in 1:n) y <- y + drop(W %*% rates(t + (i - 0.5)*h/n, y))*h/n
        y
      }))
      new <- drop(ends %*% c(-1/6, 4, -27/2, 32/3))
      error <- max(abs(new - ends %*% c(0, 2, -9, 8))/(size + abs(new)))/1e-7
      if (error <= 1 || h < 1e-12*abs(t)) { t <- t + h; y <- new }
      h <- h*min(5, max(0.1, 0.8/error^0.25))
    }
    found <- rbind(found, y, deparse.level = 0)
  }
  found
}"""


def write_system(model: Model, values: Values, variables: Variables, language: str) -> str:
    """`variables` are those of the rows. A program prints the curves over their times, for the first row."""
    assert model.system
    system = model.system
    if language == "spreadsheet":
        raise InputError("Spreadsheets cannot integrate differential equations. Choose python or r.")
    own = {name: values[model.own_label(name)] for name in system.written_parameters}
    if language == "plain":
        return inert(model.write({name: Plain().number(value) for name, value in values.items()}))
    if language == "latex":
        return "\n".join(_latex(system, own))
    script = _Script(model, own, values, variables, language)
    return "\n".join(_python(script) if language == "python" else _r(script))


def _latex(system: System, values: Values) -> Iterator[str]:
    def text(tree: Node) -> str:
        return LANGUAGES["latex"](()).text(with_values(tree, values))

    names, time = [text(Variable(each.name)) for each in system.states], text(Variable(system.time))
    states = list(zip(names, system.states, strict=True))
    yield r"\begin{aligned}"
    yield from (rf"\frac{{d{name}}}{{d{time}}} &= {text(each.rate)} \\" for name, each in states)
    yield from (rf"{name}({Plain().number(system.start)}) &= {text(each.start)} \\" for name, each in states)
    for each in system.responses:
        if each.is_written:
            yield rf"{text(each.left)} &= {text(each.right)} \\"
    yield r"\end{aligned}"


class _Script:
    """Its parts as text. Users' names are reduced to identifiers."""

    def __init__(
        self, model: Model, own: Values, values: Values, variables: Variables, language: str
    ) -> None:
        assert model.system
        system, writer, names = model.system, LANGUAGES[language](()), dict[Node, Node]()
        writer.has_integers = False
        changing = [Variable(system.time), *(Variable(each.name) for each in system.states)]
        nodes = (node for _, tree in system.statements() for node in walk(tree))
        leaves = dict.fromkeys(node for node in nodes if isinstance(node, Parameter | Variable | Indicator))
        for leaf in dict.fromkeys([*changing, *leaves]):
            names[leaf] = _identifier(leaf, names)

        def text(tree: Node) -> str:
            return writer.text(rewrite(tree, names.get))

        first = {key: column[:1] for key, column in variables.items()}
        conditions = [each for each in leaves if not isinstance(each, Parameter) and each not in changing]
        times = np.quantile(variables[system.time_key], np.linspace(0, 1, _SHOWN_TIMES), method="nearest")
        self.time = text(changing[0])
        self.start = writer.number(system.start)
        self.times = [writer.number(each) for each in np.unique(times).tolist()]
        self.longest_step = writer.number(_longest_step(model, values, first))  # that cannot miss a pulse
        self.parameters = {text(Parameter(name)): writer.number(value) for name, value in own.items()}
        self.conditions = {text(each): writer.number(compute(each, first, {})[0]) for each in conditions}
        self.rates = {
            text(Variable(each.name)): text(rewrite(each.rate, of_amounts)) for each in system.states
        }
        self.starts = [text(each.start) for each in system.states]
        self.responses = {_identifier(each.left, {}).key: text(each.right) for each in system.responses}


def _identifier(node: Node, taken: Mapping[Node, Node]) -> Variable:
    name = re.sub(r"\W+", "_", Plain().text(node), flags=re.ASCII).strip("_")
    name = name if name[:1].isalpha() else f"v{name}"
    while name in _TAKEN or Variable(name) in taken.values():
        name += "_"
    return Variable(name)


def _longest_step(model: Model, values: Values, first_row: Variables) -> float:
    solution = next(node for node in walk(model.tree) if isinstance(node, Computed))
    member = np.hstack([compute(each, first_row, values) for each in solution.operands[1:]])
    switches = solution.routine.rates.switch_times(member[None])  # type: ignore[attr-defined]
    return float(f"{np.diff(switches).min(initial=2e300) / 2:.3g}")


def _python(script: _Script) -> Iterator[str]:
    states = f"[{', '.join(script.rates)}]"
    conditions = "".join(f", {name}={value}" for name, value in script.conditions.items())
    yield "import numpy as np"
    if any("scipy." in each for each in (*script.rates.values(), *script.starts, *script.responses.values())):
        yield "import scipy.special"
    yield "from scipy.integrate import solve_ivp\n"
    yield from (f"{name} = {value}" for name, value in script.parameters.items())
    yield f"\n\ndef curves(times{conditions}):"
    yield f"    def rates({script.time}, states):"
    yield f"        {states} = states"
    yield f"        return [{', '.join(script.rates.values())}]\n"
    yield f"    start = np.array([{', '.join(script.starts)}], dtype=float)"
    yield "    solution = solve_ivp("
    yield f'        rates, ({script.start}, np.max(times)), start, method="Radau", dense_output=True,'
    step = "" if script.longest_step == "1e300" else f" max_step={script.longest_step},"
    yield f"        rtol=1e-9, atol=1e-13*(np.abs(start).max() or 1),{step}"
    yield "    )"
    yield f"    {script.time} = np.asarray(times)"
    yield f"    {states} = solution.sol({script.time})"
    yield "    return {" + ", ".join(f'"{name}": {text}' for name, text in script.responses.items()) + "}\n\n"
    yield f"times = [{', '.join(script.times)}]"
    yield f'for name, values in {{"{script.time}": times, **curves(times)}}.items():'
    yield "    print(name, *values)"


def _r(script: _Script) -> Iterator[str]:
    def unpacked(indent: str, row: str) -> Iterator[str]:
        return (f"{indent}{name} <- states[{row}{index}]" for index, name in enumerate(script.rates, 1))

    conditions = "".join(f", {name} = {value}" for name, value in script.conditions.items())
    columns = ", ".join(f"{name} = {text}" for name, text in script.responses.items())
    yield from (f"{name} <- {value}" for name, value in script.parameters.items())
    yield f"\ncurves <- function(times{conditions}) {{"
    yield f"  rates <- function({script.time}, states) {{"
    yield from unpacked("    ", "")
    yield f"    c({', '.join(script.rates.values())})"
    yield "  }"
    yield f"  {script.time} <- sort(times)"
    yield f"  start <- c({', '.join(script.starts)})"
    yield f"  states <- integrated(rates, start, {script.start}, {script.time}, {script.longest_step})"
    yield from unpacked("  ", ", ")
    yield f"  data.frame({script.time}, {columns})"
    yield "}\n"
    yield _R_INTEGRATOR
    yield f"\nprint(curves(c({', '.join(script.times)})))"
