"""From a culprit to the few of its changes that cost the time.

A step enters, and the smallest patch that was measured to give the time back leaves.

1. `names` says which of the edits from `history.diffs` cannot run apart, and `weights` which are worth trying first.
2. `narrowing` proposes sets of edits. `reducer` times each, and `sameness` says whether it still does the work.
3. `layout` carries the best from the wheel's files to the repository's own text, which `reducer` builds and times.
"""
