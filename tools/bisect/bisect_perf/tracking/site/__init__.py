"""The static site: asv's pages for each package, under one front page.

A folder of results enters, and a folder of pages that need no network leaves. It may import what `tracking` may.
"""
