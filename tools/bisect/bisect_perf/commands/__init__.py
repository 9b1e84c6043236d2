"""One module a command. Operands and `Options` enter, and a report leaves.

`find`, `deps`, `compare` and `python` only read their operands into a `Question`, which `pipeline` answers.
"""
