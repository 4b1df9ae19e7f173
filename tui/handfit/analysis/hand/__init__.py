"""The model that the user tunes by hand: its values, its steps and its error."""
