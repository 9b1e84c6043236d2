"""A report as terminal text, JSON, Markdown and HTML."""
