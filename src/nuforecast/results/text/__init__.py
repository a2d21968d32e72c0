"""Titles, tables of text and notes. Each kind of result has a function of its name, from its record to a `Page`."""
