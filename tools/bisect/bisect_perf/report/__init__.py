"""What the user reads: reports, and progress while a command runs.

A `Report` or `ExplainReport` (`model`) enters, with its `notes` and `advice` as facts. `content` turns it into a list
of parts (`document`), which leave as terminal text, Markdown or HTML. It reads only results.
"""
