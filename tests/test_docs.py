"""The docs' Python examples run, and their links lead somewhere."""

import re

import pytest
import spacy
from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "pretrained/README.md"])
EXAMPLES = [
    pytest.param(code, id=f"{page.relative_to(ROOT).as_posix()}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
    if "with_entities" not in code  # test_spark.py runs that one
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(code):
    if "zh_core_web_sm" in code:
        pytest.importorskip("zh_core_web_sm")
    names = {"spacy": spacy}
    if "nlp =" not in code:  # it goes on from the page's first example
        names["nlp"] = spacy.load("zh_bsabcn")
    exec(code, names)
    assert "李明远" in [ent.text for ent in names["nlp"]("李明远在北京大学读书").ents]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), anchor
