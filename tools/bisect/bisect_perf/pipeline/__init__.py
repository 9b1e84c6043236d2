"""The one pipeline behind `find`, `deps`, `compare`, `python` and a sweep's searches. Start reading at `passes`.

A `Question` enters: two ends and the line between them. The `passes` answer it in the order that the `queue` chooses,
and `conclusion` makes the `Report` that leaves. `setup` turns `Options` into the few values that each part needs.
"""
