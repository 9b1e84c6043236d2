"""From a culprit to the few of its changes that cost the time.

Two wheels enter, and the smallest patch that was found to cure the later one leaves.

1. `pieces` reads a file as nested statements, and `edits` finds what would undo each difference.
2. `names` says which edits cannot run apart, and `weights` which are worth trying first.
3. `narrowing` proposes sets of edits. Its caller times each, and `sameness` says whether it still does the work.
4. `patch` turns a set into files and into a diff, and carries it over to a later revision.
5. `layout` carries it from the wheel's files to the repository's own text.

Nothing here starts a process. It may import `explain` and the layers below that.
"""
