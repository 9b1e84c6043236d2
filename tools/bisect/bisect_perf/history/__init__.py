"""Index releases and git commits, as ordered revisions."""
