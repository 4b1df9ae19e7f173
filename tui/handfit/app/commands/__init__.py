"""Commands that work in more than one view, a module to a subject. keymap.py lists their groups."""
