"""A package's past: its releases on an index and its commits in git.

Names, locations, versions and refs enter as the user wrote them. `Package`, `Revision`, `Release`, downloaded files
and checkouts leave. Nothing is built here. It may import system, profiles, model and errors.
"""
