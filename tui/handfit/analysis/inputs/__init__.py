"""From what the user named to numbers: the source, its edits, and the columns behind a formula."""
