"""From an analysis to a Result, and from a Result to text, JSON and files.

    topics/ ──▶ gathering.py ──▶ Result ──▶ writers/

A topic is one thing that can be said of a fit, such as its estimates or its predictions. It yields all that
any output has of it: rows of the tables, fields of the JSON, notes, sections of the report, and sentences for
the methods. A writer is one format, and knows no topic.
"""
