"""How one cell can be written: numbers, dates, names and units."""
