"""Commands that work in more than one view, a module to a subject. table.py lists their groups."""
