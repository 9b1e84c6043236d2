"""The difference between two revisions' Python files, as edits that can be undone one by one.

`pieces` reads a file as nested statements, and `edits` finds what would undo each difference. `patch` turns a set of
edits into files and into a diff, and carries it over to a later revision.
"""
