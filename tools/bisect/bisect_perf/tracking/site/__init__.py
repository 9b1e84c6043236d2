"""The site: asv's pages for each package, under one front page."""
