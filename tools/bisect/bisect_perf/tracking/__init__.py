"""A package's performance over its releases or a branch's commits, kept in asv's formats.

Samples enter, and are stored under `results/` with the ratios between neighbours, and each revision's lock under
`envs/`. They leave as series, whose steps' causes are stored under `findings/`, and then as a table or a site.
It may import `pipeline` and the layers below that.
"""
