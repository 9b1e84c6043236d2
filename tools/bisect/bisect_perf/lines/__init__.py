"""Lines of points: what lies between two points, and what a step between two of them is.

`refinement` and `crossing` give a search ever finer lines, and `undoing` a point with a step undone. `attribution`
names a confirmed step, and `timeline` puts the measured points in order. Nothing here takes a sample.
"""
