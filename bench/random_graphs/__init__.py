"""Optimizes random graphs that are rich in near matches of the rules, and judges the results.

docs/correctness.md gives the method.
"""
