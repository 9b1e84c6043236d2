"""Keeps one comment on a pull request up to date with a report: comment.py REPORT.md

It needs only the standard library. A token that may not write, as that of a fork's pull request, is no failure.
"""

import json
import os
import sys
import urllib.request
from itertools import count
from pathlib import Path
from typing import Any

_LONGEST = 60_000  # GitHub takes 65,536 characters.
_PAGE = 100


def _ask(method: str, path: str, body: str | None = None) -> Any:
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues/{path}"
    request = urllib.request.Request(url, json.dumps({"body": body}).encode() if body else None, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN']}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


def _own_comment(number: int, mark: str) -> int | None:
    """Anyone can write the mark, so only a bot's comment counts."""
    for page in count(1):
        comments = _ask("GET", f"{number}/comments?per_page={_PAGE}&page={page}")
        for comment in comments:
            if comment["body"].startswith(mark) and comment["user"]["type"] == "Bot":
                return int(comment["id"])
        if len(comments) < _PAGE:
            break
    return None


def main() -> None:
    number, mark = int(os.environ["PULL_REQUEST"]), f"<!-- bisect-perf {os.environ['GITHUB_JOB']} -->\n"
    report = Path(sys.argv[1]).read_text("utf-8")
    if len(report) > _LONGEST:
        report = report.partition("\n")[0] + "\n\nThe report is too long for a comment. The job summary has it."
    try:
        if own := _own_comment(number, mark):
            _ask("PATCH", f"comments/{own}", mark + report)
        else:
            _ask("POST", f"{number}/comments", mark + report)
    except OSError as error:
        print(f"::notice::The report is only in the job summary, since no comment could be written ({error}).")


if __name__ == "__main__":
    main()
