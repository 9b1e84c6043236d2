"""Why a culprit costs what it does.

One side or two enter, each a benchmark at a point. Each is inspected, the observations are contrasted, and the costs
that grew are matched with the edits between the sides. An `Explanation` leaves, which never decides a verdict.
`culprits` does this for a search's steps, and `two_reproducers` compares two ways of writing one thing.
"""
