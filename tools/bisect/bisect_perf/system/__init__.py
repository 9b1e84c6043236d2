"""What the operating system provides: the cache folder, locks, child processes, threads, and text fit to print.

Paths, commands and text enter. Cache entries and finished commands leave. Nothing here knows about packages or
benchmarks. It may import errors and model only.
"""
