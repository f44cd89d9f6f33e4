"""Each relative link in a Markdown file leads to a file, and to a heading that it has."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Its Markdown files are parts of docs/survey.md.
SURVEY = ROOT / "tests/frameworks/survey"


def pages():
    for folder, children, files in os.walk(ROOT):
        children[:] = [name for name in children if name != "build" and name[0] != "."]
        yield from (Path(folder, name) for name in files if name.endswith(".md"))


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links_of(page):
    home = ROOT / "docs/survey.md" if page.parent == SURVEY else page
    for link in re.findall(r"\]\((?!\w+:)([^)]*)\)", re.sub(r"`[^`]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = home.parent / path if path else home
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield link


@pytest.mark.parametrize("page", sorted(pages()), ids=lambda page: str(page.relative_to(ROOT)))
def test_no_link_is_broken(page):
    assert list(broken_links_of(page)) == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`'s C\n[1](#a-bs-c) [2](page.md#d) [`3`](gone.md) `[4](code)`\n")
    assert list(broken_links_of(page)) == ["page.md#d", "gone.md"]
