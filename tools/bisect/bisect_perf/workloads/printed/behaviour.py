"""Whether a printed number behaves like a time. Its spelling alone cannot tell a time from a loss or a length.

A time that was measured fits in the life of its process, and differs from one process to the next. A number with a unit
of time needs one of the two, since rounding can hide the second and a scaled estimate can miss the first. A bare number
needs both, and a script that reads a clock. A script that says "took" or "elapsed" is taken at its word.
"""

from collections.abc import Sequence

from bisect_perf.model.samples import Measured


def _fits(sample: Measured) -> bool:
    total = sample.printed.total if sample.printed and sample.printed.form == "bare" else 0.0
    return max(sample.value, total) <= sample.seconds


def is_doubtful(sample: Measured) -> bool:
    """Whether one process is too few to tell."""
    form = sample.printed and sample.printed.form
    return _fits(sample) if form == "bare" else form == "unit" and not _fits(sample)


def doubt_about(samples: Sequence[Measured], reads_clock: bool) -> str:
    """Why these values of one label are no times, or nothing if they are."""
    forms = {sample.printed.form for sample in samples if sample.printed}
    fits = all(map(_fits, samples))
    varies = len({(sample.point, sample.value) for sample in samples}) > len({sample.point for sample in samples})
    if "declared" in forms or ("unit" in forms and (fits or varies)):
        return ""
    if not fits:
        return "it is longer than the whole process took"
    if not varies:
        return "it is the same in every process"
    return "" if reads_clock else "the script reads no clock"
