"""Measures onnxhone against its targets for speed and memory, with its peers beside it. Linux only.

A ratio is a figure over onnxruntime's from the same run, on the same threads, so below 1 is better. A mean is
geometric. The sides of a ratio take turns for some rounds, and each keeps its best median: other load on a
machine only ever adds time.

An optimizer is measured as a whole process, with its start-up, on all cores and with the model in the file
cache. onnxruntime's optimizer is a session at its basic level that saves its graph.
"""
