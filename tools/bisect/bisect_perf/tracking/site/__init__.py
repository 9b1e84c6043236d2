"""The static site: three pages that each answer a question, and charts and asv's pages for each history.

A folder of results and findings enters, and a folder of pages that need no network leaves. It may import what
`tracking` may.
"""
