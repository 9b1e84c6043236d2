"""One module a command, each of which reads like its paragraph in the manual.

Operands and `Options` enter, and a report leaves. This is the only layer that sees `Options` whole: `setup` turns
them into the few values that each part needs. This package may import every layer but `cli` and `asv_plugin`.
"""
