"""Plants faults in the corpus models, and counts those that `onnxhone verify` finds and locates.

A fault is an edit of one node. It counts if onnxruntime, with its optimizations off, runs the mutant and
gives that node's result any other value than before, however close.

The verifier names the right layer if `first_difference.value` is the original's counterpart of the edited
node's result, or of an operand that the edit overwrote. Where the mutant and the original do not share that
result (the node was dropped, or the optimizer made it), the nearest later values that they share are right
too. onnxruntime's runs decide what is shared: see recording.py.
"""
