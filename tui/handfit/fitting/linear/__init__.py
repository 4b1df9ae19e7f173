"""The algebra of parameters that enter linearly: conditioned design matrices and their QR factors."""
