"""Keeping the user's files out of a measured process's reach.

Each process gets a working folder of its own. Where the system allows it, that is a copy-on-write view, mounted over
the user's folder and home for that process alone (`overlay`). Elsewhere it is a real copy (`copies`). `survey` reads
the folder once, `moved` saves the files that a process moves into it, and `sandbox` puts these together.
"""
