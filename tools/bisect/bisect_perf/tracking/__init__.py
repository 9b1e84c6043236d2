"""A package's performance over its releases, kept in asv's formats.

Samples enter, and are stored under `results/`, with each release's lock under `envs/`. They leave as records,
a table or a site. It may import `pipeline` and the layers below that.
"""
