"""The algebra of parameters that enter linearly: conditioned design matrices and their QR factors.

The columns are expanded, in exact fractions, into a basis whose columns are far apart (basis). The rows are
reduced to a small triangle, some thousands at a time (qr), and the coefficients are carried back exactly. The
same triangle gives the loss at any hand values without a pass over the rows (quadratic_loss).

The parameters of a cubic in Unix time are then right, but no 16-digit numbers give back its curve. So curves,
scores and predictions come from the basis.
"""
