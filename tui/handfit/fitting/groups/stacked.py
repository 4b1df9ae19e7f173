"""A descent in which each point is fitted to its own set of rows, and the sets differ in size."""

from collections.abc import Collection, Sequence

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.descent import Descent, Points
from handfit.fitting.linear.design import Design
from handfit.fitting.problem import Problem
from handfit.progress import Progress


class StackedDescent(Descent):
    """A case is one of `sets`, each of which lists places in the problem's sample.

    Sets of about one size are padded and stacked together, so that one long set does not pad all the others.
    """

    def __init__(
        self,
        problem: Problem,
        design: Design,
        sets: Sequence[Ints],
        progress: Progress,
        *,
        held: Collection[str] = (),
    ) -> None:
        super().__init__(problem, design, progress, held=held)
        sizes = np.array([len(each) for each in sets])
        self.row_count = max(int(sizes.mean()), 1)
        self._stack_of = np.unique(np.ceil(np.log2(np.maximum(sizes, 32))), return_inverse=True)[1]
        self._line_of = np.empty(len(sets), dtype=np.intp)
        self._stacks: list[Descent] = []
        for stack in range(int(self._stack_of.max()) + 1):
            cases = np.flatnonzero(self._stack_of == stack)
            self._line_of[cases] = np.arange(len(cases))
            counted = np.arange(max(sizes[cases].max(), 1)) < sizes[cases, None]
            places = np.zeros(counted.shape, dtype=np.intp)
            places[counted] = np.concatenate([sets[case] for case in cases.tolist()])
            rows, repeats = problem.sample.take(places), None if counted.all() else counted.astype(float)
            descent = Descent(problem.on(rows), design, progress, repeats=repeats, held=held)
            descent.unit = self.unit
            self._stacks.append(descent)

    def at(self, coordinates: Floats, cases: Ints | None = None) -> Points:
        assert cases is not None
        count, size = coordinates.shape
        points = Points(np.empty((count, size)), cases, np.empty((count, size, size + 1)), np.empty(count))
        for stack, descent in enumerate(self._stacks):
            if len(which := np.flatnonzero(self._stack_of[cases] == stack)):
                points.put(which, descent.at(coordinates[which], self._line_of[cases[which]]))
        return points
