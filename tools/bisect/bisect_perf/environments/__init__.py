"""Choosing a Python, proposing locks, and building and caching environments."""
