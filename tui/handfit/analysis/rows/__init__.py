"""Which rows are fitted, which are tested, and why the others are left out."""
