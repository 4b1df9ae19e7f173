"""Differential equations without starting values. Every descent here is the one in `descent`.

series    The rows part into series, one for each response and condition. They tell the sizes of the states,
          how often the curves swing, and so what steps a rough solution needs.
seeds     Candidates make each term of a rate change its state noticeably by the time of some row.
scouting  Many candidates are scored on a rough solution, and the best of each region descend on it together.
          An oscillation is fitted over its first swings, and then over ever more.
solving   The lowest rough minima descend on the precise solution. Rounds go on until the best has been
          reached several times, and the fit says so if it never is.
"""
