"""Why a culprit costs what it does.

One side or two enter, each a benchmark at a point. Each is observed in untimed processes, the observations are
contrasted, and the costs that grew are matched with the edits between the sides. An `Explanation` leaves, which
never decides a verdict. It may import `report` and the layers below that.
"""
