"""Adding a quantity that is worked out from the parameters, with the usual ones on offer."""

from handfit.analysis.inputs.quantities import schema_of
from handfit.app.commands.nudging import require_parameters
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.fitting import contrast_trees
from handfit.model import parse_model
from handfit.model.writing import Plain
from handfit.text import listing

commands = Commands()

# By the parameters that a model must have.
_USUAL = {
    ("intercept", "slope"): {
        "x_intercept = -intercept/slope": "where y is 0, as in standard addition",
        "lod = 3.3*S/slope": "limit of detection (ICH)",
        "loq = 10*S/slope": "limit of quantification (ICH)",
        "efficiency = 10^(-1/slope) - 1": "of a qPCR: Cq against log10 of copies",
        # Decay constants per million years: Villa et al. 2015, Lugmair and Marti 1978, Smoliar et al. 1996,
        # and Söderlund et al. 2004.
        "age_rb_sr = log1p(slope)/1.3972e-5": "of a Rb–Sr isochron, in Ma",
        "age_sm_nd = log1p(slope)/6.54e-6": "of a Sm–Nd isochron, in Ma",
        "age_re_os = log1p(slope)/1.666e-5": "of a Re–Os isochron, in Ma",
        "age_lu_hf = log1p(slope)/1.867e-5": "of a Lu–Hf isochron, in Ma",
    },
    ("ec50", "hill"): {
        "ec90 = ec50*9^(1/abs(hill))": "90% of the effect",
        "ec10 = ec50/9^(1/abs(hill))": "10% of the effect",
    },
    ("vmax", "km"): {"efficiency = vmax/km": "the rate constant at little substrate"},
    ("amplitude", "rate"): {
        "doubling_time = log(2)/rate": "of growth",
        "half_life = -log(2)/rate": "of decay",
    },
}


@commands.add(
    "derive",
    "Derive a quantity",
    menu="md",
    words="ratio difference calculate compute half-life propagate potency age isochron lod ec90",
    needs=require_parameters,
)
def derive(session: Session) -> None:
    analysis = session.analysis
    names = [*analysis.model.parameters, *(each.name for each in analysis.model.derived)]

    def submit(text: str) -> None:
        if not text:
            raise InputError("Type a name, = and an expression.")
        formula = f"{session.workspace.setup.model.rstrip('; ')}; {text}"
        model = parse_model(formula, schema_of(analysis.table), analysis.setup.presets)
        if analysis.is_grouped:  # it refuses a group that is not there
            own = [name for name in analysis.free if name not in analysis.shared]
            contrast_trees(model, [group.name for group in analysis.groups], own)
        elif len(model.contrasts) > len(analysis.model.contrasts):
            raise InputError("Square brackets name a group, and there are no groups. g makes them.")
        # The curve is the same, so your values and the fixed ones stay.
        session.propose(session.workspace.with_setup(model=formula).with_look(show_best=True))
        session.say("It is now part of the model, which m edits. View 5 gives its interval.")

    offers = [
        Choice(text, about)
        for text, about in _offers(session).items()
        if text.split()[0] not in names and text not in analysis.setup.model
    ]
    hint = f"Choose one, or type a name, = and an expression in {listing(names, last='or')}."
    session.prompt = Prompt(
        "Derive a quantity", submit, choices=lambda typed: [] if "=" in typed else offers, hint=hint
    )


def _offers(session: Session) -> dict[str, str]:
    analysis, name, offers = session.analysis, Plain().parameter(session.selected), dict[str, str]()
    if analysis.is_grouped and len(analysis.groups) > 1 and session.selected not in analysis.shared:
        other = next(each for each in analysis.groups if each.name != analysis.group.name)
        theirs, own = (f"{name}[{each.name.replace(']', ']]')}]" for each in (other, analysis.group))
        offers = {f"ratio = {theirs}/{own}": "as a relative potency", f"difference = {theirs} - {own}": ""}
    for needed, usual in _USUAL.items():
        if set(needed) <= set(analysis.model.parameters):
            offers |= usual
    return offers | {f"inverse = 1/{name}": "", f"logarithm = log10({name})": ""}
