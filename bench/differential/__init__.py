"""Holds the interpreter against onnxruntime on single operators, drawn from the schemas.

docs/correctness.md gives the method.
"""
