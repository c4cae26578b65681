"""Keeps one pull request comment up to date. It runs on a runner's own Python, with no library."""

import json
import os
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

PAGE = 100


def call(method: str, path: str, body: str = "") -> Any:
    data = json.dumps({"body": body}).encode() if body else None
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = Request(os.environ["GITHUB_API_URL"] + path, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN']}")
    with urlopen(request, timeout=30) as response:
        return json.load(response)


def own_comment(comments: str, marker: str) -> Any:
    """Anyone can paste the marker, so the author counts too."""
    try:
        login = call("GET", "/user")["login"]
    except HTTPError as error:
        if error.code != 403:
            raise
        login = None  # the token of a workflow or an app, which comments as a bot
    for page in count(1):
        found = call("GET", f"{comments}?per_page={PAGE}&page={page}")
        for comment in found:
            author = comment["user"] or {}
            is_own = author.get("login") == login if login else author.get("type") == "Bot"
            if is_own and comment["body"].startswith(marker):
                return comment["id"]
        if len(found) < PAGE:
            break
    return None


def main() -> None:
    env, reports = os.environ, Path(os.environ["REPORTS"])
    marker = f"<!-- dbt-ssev review {quote(Path(env['PROJECT_DIR']).as_posix())} -->"
    run = (
        f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}/actions/runs/{env['GITHUB_RUN_ID']}"
    )
    report = (reports / "review.md").read_text("utf-8")
    body = f"{marker}\n{report}\n<sub>As of {env['COMMIT']} ([log]({run}))</sub>"
    issues = f"/repos/{env['GITHUB_REPOSITORY']}/issues"
    comments = f"{issues}/{env['PULL_REQUEST']}/comments"
    if earlier := own_comment(comments, marker):
        call("PATCH", f"{issues}/comments/{earlier}", body)
    elif has_news(reports / "review.json"):
        call("POST", comments, body)


def has_news(path: Path) -> bool:
    """A pull request that changes no model gets no first comment."""
    if not path.exists():
        return True
    review = json.loads(path.read_bytes())
    return bool(review["models"] or review["notes"])


if __name__ == "__main__":
    try:
        main()
    except OSError as error:  # the review's own verdict decides whether the job fails
        cause = f"HTTP {error.code}" if isinstance(error, HTTPError) else type(error).__name__
        print(
            f"::warning title=dbt-ssev review::The comment was not updated ({cause}). The job's "
            "summary has the report. The token needs `pull-requests: write`, which a fork's lacks."
        )
