"""Invented tables whose truth is known, for any preset and any noise, with the options that fit them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from handfit.model.presets.preset import PRESETS

_NOISE_OPTIONS = {
    "constant": {},
    "bars": {"sigma": "sd"},
    "relative": {"noise": "relative"},
    "counts": {"noise": "counts"},
    "proportion": {"noise": "proportion", "trials": "n"},
    "robust": {"noise": "robust"},
    "errors in x": {"sigma": "sd", "x_sigma": "x_sd"},
}
NOISES = tuple(_NOISE_OPTIONS)


@dataclass(frozen=True)
class Design:
    preset: str = "line"
    noise: str = "constant"
    is_weak: bool = False  # few rows and much noise
    rows: int = 0  # of a group, if not as many as its strength implies
    variance: float = 1.0  # the true one over the stated one
    wild: float = 0.0  # the share of the rows with twenty times the scatter
    beyond: float = 0.0  # the share of the rows beyond a limit; negative below it
    subjects: int = 0  # in each group, each with a level and a slope of its own
    is_diluted: bool = False  # x is seven tenfold dilutions, in duplicate
    groups: int = 1
    is_lopsided: bool = False  # the last group has a third of the rows and three times the scatter
    split: str = ""
    scatter: str = ""

    @property
    def model(self):
        return PRESETS[self.preset].model

    @property
    def meets_its_assumptions(self):
        """So that whatever a check says is a false alarm."""
        return self.variance == 1 and not self.wild and not self.is_lopsided

    def truth(self):
        """The preset's example, raised and stretched to where the noise allows a mean."""
        values = {name: float(value) for name, value in PRESETS[self.preset].example.items()}
        if self.is_diluted:
            values["hill"] = 1.2
        if self.noise not in ("relative", "counts", "proportion"):
            return values
        if (curve := self._whole_curve(values)).min() < 0:
            values["offset" if "offset" in values else "b0"] += 0.2 * np.ptp(curve) - curve.min()
        highest = 0.9 if self.noise == "proportion" else 20 if self.is_weak else 500
        stretch = highest / self._whole_curve(values).max()
        return values | {name: values[name] * stretch for name in self._in_units_of_y()}

    def allows(self, values):
        curve = self._whole_curve(values)
        low = 0 if self.noise in ("relative", "counts", "proportion") else -np.inf
        return low <= curve.min() and curve.max() < (1 if self.noise == "proportion" else np.inf)

    def draw(self, truths, random):
        """A table with a group for each truth, and its options. Its order and two columns mean nothing."""
        table = pd.concat([self._group(each, truths, random) for each in range(len(truths))])
        for count in () if self.subjects else (4, 8):
            table[f"label{count}"] = [f"L{each}" for each in random.integers(count, size=len(table))]
        options = {"model": self.preset, "x": "x", "y": "y", **_NOISE_OPTIONS[self.noise]}
        if self.beyond:
            means = self.model.evaluate({"x": table.x.to_numpy()}, truths[0])
            limit = float(np.quantile(means, 1 - self.beyond if self.beyond > 0 else -self.beyond))
            table["y"] = np.minimum(table.y, limit) if self.beyond > 0 else np.maximum(table.y, limit)
            options["limits"] = f",{limit!r}" if self.beyond > 0 else f"{limit!r},"
        if self.subjects:
            options["subject"] = "subject"
        options |= {name: value for name in ("split", "scatter") if (value := getattr(self, name))}
        if len(truths) > 1:
            options["by"] = "group"
        return table.iloc[random.permutation(len(table))], options

    def _group(self, place, truths, random):
        is_small = self.is_lopsided and place == len(truths) - 1
        x = self._x(random, is_small)
        mean, curve = self.model.evaluate({"x": x}, truths[place]), self._whole_curve(truths[0])
        share = (0.1 if self.is_weak else 0.02) * (3 if is_small else 1)
        sd = share * (np.ptp(curve) or 1.0)
        columns = {"x": x, **self._readings(x, mean, share, sd, random)}
        if self.subjects:
            who = np.arange(len(x)) // (len(x) // self.subjects)
            level, slope = random.normal(0, sd, (2, self.subjects))
            columns["y"] += level[who] + 2 * slope[who] * (x - x.mean()) / np.ptp(x)
            columns["subject"] = [f"S{place}-{each}" for each in who]
        return pd.DataFrame(columns | ({"group": group_name(place)} if len(truths) > 1 else {}))

    def _x(self, random, is_small):
        """One at random in each of equal stretches, so that no wave has an exact alias."""
        if self.is_diluted:
            return np.repeat(4 * 10 ** (np.arange(-3, 4) + random.uniform(-1, 1)), 2)
        count, (low, high) = len(self.model.parameters), PRESETS[self.preset].x_range
        rows = self.rows or (2 * count + 6 if self.is_weak else 8 * count + 16)
        rows = max(count + 2, rows // (self.subjects or (3 if is_small else 1)))
        x = low + (high - low) * (np.arange(rows) + random.uniform(0.2, 0.8, rows)) / rows
        return np.tile(x, self.subjects or 1)

    def _readings(self, x, mean, share, sd, random):
        rows, excess = len(x), self.variance - 1
        match self.noise:
            case "relative":
                return {"y": mean * random.gamma(1 / (2 * share) ** 2, (2 * share) ** 2, rows)}
            case "counts":
                return {"y": random.poisson(random.gamma(mean / excess, excess) if excess else mean)}
            case "proportion":
                trials = 20 if self.is_weak else 400
                if excess:
                    size = (trials - 1) / excess - 1
                    mean = random.beta(mean * size, (1 - mean) * size)
                return {"y": random.binomial(trials, mean), "n": trials}
            case "constant" | "robust":
                return {"y": random.normal(mean, np.where(random.random(rows) < self.wild, 20 * sd, sd))}
        bars = sd * random.uniform(0.5, 1.5, rows)
        columns = {"y": random.normal(mean, bars * self.variance**0.5), "sd": bars}
        if self.noise == "errors in x":  # small enough that x stays where the formula is defined
            x_bars = np.minimum(share * np.ptp(x) / 4, np.abs(x) / 10 if x.min() > 0 else np.inf)
            columns |= {"x": random.normal(x, x_bars * self.variance**0.5), "x_sd": x_bars}
        return columns

    def _whole_curve(self, values):
        x = (
            np.geomspace(1e-3, 1e4, 200)
            if self.is_diluted
            else np.linspace(*PRESETS[self.preset].x_range, 200)
        )
        return self.model.evaluate({"x": x}, values)

    def _in_units_of_y(self):
        if self.preset == "growth":
            return ["baseline", "rise", "max_rate"]
        return [name for name in self.model.parameters if self.model.is_linear([name]) and name != "share"]


def group_name(place):
    return "ABCDEF"[place]
