"""Lessons: text files of tasks and goals, taken in the real explorer. The .toml files here are the eight."""
