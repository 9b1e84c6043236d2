"""From a revision to a Python that can run it.

Revisions and the user's constraints enter. Locks, points and built environments leave. `toolchain.py` shows how the
parts fit together. This package may import `history`, `system` and the modules at the root, except `options`.
"""
