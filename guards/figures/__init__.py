"""Reads the figures in a text: amounts, counts, ratios, dates, times and identifiers."""
