"""Lessons: text files of tasks and goals, taken in the real explorer. The built-in ones are here too."""
