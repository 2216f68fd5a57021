"""Links between the manual's pages, resolved as GitHub resolves them."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from benchmarks.driving import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    tokens, anchors = tokens_of(page), []
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[place + 1].children)
            anchors.append(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))
    return anchors


def relative_links_of(page):
    children = [child for token in tokens_of(page) for child in token.children or []]
    links = [child.attrGet("href") or child.attrGet("src") for child in children]
    return [unquote(link) for link in links if link and not urlsplit(link).scheme]


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def broken_links_of(page):
    return [link for link in relative_links_of(page) if not resolves(link, page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links_of(page) == []


def test_a_missing_page_picture_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `cat`'s 이름\n\n[a](#a-cats-이름) [b](page.md#dog) [c](gone.md) ![d](gone.jpg)", "utf-8")
    assert broken_links_of(page) == ["page.md#dog", "gone.md", "gone.jpg"]
