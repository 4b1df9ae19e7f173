"""Stored changes between the table and the rows: stack, join, let and bins, in that order.

`pipeline` runs them, and gives a `Prepared` table, in which each row still knows its source. A summary is
a column that such a table works out when it is asked for by its text, so it can stand in any expression.
"""
