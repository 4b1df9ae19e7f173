"""Jobs that labs do daily, by the real keyboard: each within 30 keys, its figure included.

The data is invented.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from support.pilot import keys_in, running, screen_of, type_ahead
from support.user import User, figures_after

FOUND = "`Space` `sn` `↓` `Enter` `yf` `Enter`"
FIGURE = "`e` `Enter` `Enter` `Enter`"


def isochron():
    ratio = np.array([0.01, 0.03, 0.06, 0.1, 0.17])
    daughter = 0.699 + ratio * np.expm1(1.3972e-5 * 4500) + 2e-6 * np.array([1, -2, 1, 1, -1])
    return {"RbSr": ratio, "errRbSr": 0.01 * ratio, "SrSr": daughter, "errSrSr": 1e-5}


def potency():
    dose, drug = np.tile([0, 1, 3, 10, 30, 100, 300], 2), np.repeat([1, 2], 7)
    return {
        "drug": drug,
        "dose": dose,
        "mass": 100 / (1 + dose / (10 * drug**2)) + 0.01 * (np.arange(14) % 2),
    }


def detection():
    """As in test_files_from_the_bench, whose reference is R's glm."""
    copies, found = (
        np.repeat([1, 2, 5, 10, 50], 20),
        np.tile(range(20), 5) < np.repeat([4, 9, 15, 19, 20], 20),
    )
    return {"cq": np.where(found, 40 - np.log2(copies) + np.sin(range(100)), np.nan), "copies": copies}


def flagged():
    dose = np.arange(1.0, 9)
    lead = 2 * dose * (1 + 1e-4 * np.cos(3 * dose))
    columns = {"dose": dose, "bone": dose**2, "bone_cen": dose > 6, "lead": np.maximum(lead, 5)}
    return columns | {"lead_cen": lead < 5}


def one_subject_after_another():
    time, rat = np.tile([1, 2, 4, 8, 16, 32], 2), np.repeat([1, 2], 6)
    return {"rat": rat, "time": time, "level": 50 / (1 + time / 5) * (1 + 1e-4 * rat)}


def impedance():
    hertz = np.logspace(0, 4, 13)
    z = 30 + 47 / (1 + 2j * np.pi * hertz * 47e-5) + 1e-3 * np.exp(1j * np.arange(13))
    return {"Freq(Hz)": hertz, "Ampl": 0.01, "Z'": z.real, "Z''": z.imag}


@pytest.mark.parametrize(
    ("table", "keys", "name", "value"),
    [
        (isochron, "`Enter` ×2 `Space` `dn` `Enter` ×3 `Space` `mdrb` `Enter`", "age_rb_sr", 4500),
        (potency, "`Enter` ×2 `mdo` `Enter` `g` `Enter` `Space` `md` `Enter`", "ratio", 4),
        (detection, f"`Enter` {FOUND} `Space` `dn` `Enter` ×2 `mpro` `Enter` `1`", "ed95", 11.473455),
        (flagged, "`log(d` `Enter` `log(l` `Enter` `Space` `dl` `↓` `Enter` `b`", "slope", 1),
        (impedance, "`Enter` `3,4` `Enter` `mimp` `Enter`", "capacitance", 1e-5),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
async def test_a_job_takes_at_most_30_keys(table, keys, name, value):
    pd.DataFrame(table()).to_csv("d.csv", index=False)
    assert len(keys_in(f"{keys} {FIGURE}")) <= 30
    async with running("d.csv") as pilot:
        type_ahead(pilot, keys_in(keys))
        await screen_of(pilot)
        screen = "\n".join(pilot.app.explorer.draw().lines())
    assert figures_after(name, screen)[-1] == approx(value, rel=2e-3)


def test_a_system_is_not_written_in_the_numbers_of_the_animals():
    pd.DataFrame(one_subject_after_another()).to_csv("d.csv", index=False)
    choices = User("d.csv").answer("", "").press("m").session.prompt.shown
    system = next(each.fill for each in choices if each.value == "two-compartments")
    assert system.startswith("dC/dtime") and "rat" not in system


def test_each_strain_of_a_plate_with_empty_wells_may_use_its_own_controls():
    Path("plate.csv").write_text("od,1,2,3,4\nA,,,,\nB,2,1.5,1,0.2\nC,4,3,2,0.4\n")
    Path("map.csv").write_text(
        "strain,1,2,3,4\nA,,,,\nB,p,p,p,p\nC,q,q,q,q\n\ndose,1,2,3,4\nA,,,,\nB,0,1,2,9\nC,0,1,2,9\n"
    )
    user = (
        User("plate.csv").answer("yes").ask("join", "").ask("percent_of_control", "", "those of the same s")
    )
    assert user.session.analysis.rows.train.sample.y == approx([100, 75, 50, 10] * 2)
