"""The search. A line of points and replies to `requests` enter; confirmed steps leave. Start reading at `steps`.

It imports only `stats` and `model`: no I/O, no clock. Throughout, a `sign` is 1 for a step that raises the cost as
history goes on, and -1 for one that lowers it.
"""
