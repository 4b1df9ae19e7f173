"""Systems of curves: a formula for each response, and differential equations.

reading      text to a model that has a `System`
system       its statements as written, and the curve of each response
experiments  parameters that the responses of one experiment share, and other experiments do not
equations    the differential equations as a `Routine`, so that a solution stands in a tree as a function does
rates        their right sides, compiled for many sets of values at once
integration  their solution by scipy, with its derivatives from the sensitivity equations
rough        a quick, inexact solution for many values at once, which only the search uses
scripts      the equations as a program in Python or R
examples     the systems that the explorer offers to start from
"""
