"""From a culprit to the few of its changes that cost the time.

A step enters, and the smallest patch that was measured to give the time back leaves.

1. `names` says which of the edits from `history.diffs` cannot run apart, and `weights` which are worth trying first.
2. `narrowing` proposes sets of edits. `reducer` times each, and `sameness` says whether it still does the work.
3. `layout` carries the best from the wheel's files to the repository's own text, which `reducer` builds and times.

Wheels are compared statement by statement, so comments, layout and docstrings are no changes. The whole culprit is
undone first, then its costliest lines, its costliest functions, and all that ran. The first set that gives the time
back is bisected by file, function, hunk and statement. These trials edit the installed files, and need no build.
"""
