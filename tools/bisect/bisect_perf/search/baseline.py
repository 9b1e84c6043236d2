"""Whether a sample did the same work as the slow end did, and so may be compared with it.

Work that fails is often quick. A point that survives a failure which the slow end does not have would look fast, and
the commit that repairs it would take the blame.
"""

from collections.abc import Sequence

from bisect_perf.model import Sample


def objection(sample: Sample, reference: Sequence[Sample]) -> str:
    """Why the sample cannot be compared with those of the slow end, or nothing if it can."""
    if not (others := [each for each in reference if each.benchmark == sample.benchmark and not each.lower_bound]):
        return ""
    expected = {failure.what for each in others for failure in each.survived}
    if unexpected := [failure for failure in sample.survived if failure.what not in expected]:
        return f"it went on after a failure: {unexpected[0]}"
    # Two sides that end differently did different work, whichever of them ends with an error.
    endings = [{failure.what for failure in each.survived if failure.ends} for each in (sample, *others)]
    if not sample.lower_bound and endings[0] not in endings[1:]:
        own, usual = (", ".join(sorted(each)) or "no error" for each in endings[:2])
        return f"it ends with {own}, and {others[0].point} with {usual}"
    counts = {each.printed.among for each in others if each.printed}
    if sample.printed and counts and sample.printed.among not in counts:
        return "it prints another number of times under this label, so they cannot be matched"
    return ""
