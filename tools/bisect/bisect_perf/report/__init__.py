"""What the user reads: reports, and progress while a command runs.

A `Report` or `ExplainReport` (`model`) enters. `content` turns it into a list of parts (`document`), which leave
as terminal text, Markdown or HTML. Nothing is measured here. It may import `measure` and the layers below that.
"""
