"""Define a class of the same name many times. Prints nothing."""

import attr

for _ in range(1200):

    @attr.s
    class Point:
        a = attr.ib()
        b = attr.ib()
        c = attr.ib()
        d = attr.ib()

    Point(1, 2, 3, 4)
