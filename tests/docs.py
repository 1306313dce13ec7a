"""Checks that the docs' C++ is quoted from the examples, and that their links lead somewhere.

A quotation may differ in comments and spaces, and a line of `...` stands for code left out.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def bare(code):
    return re.sub(r"//.*|\s", "", code)


def anchors(page):
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)]


def faults(page, examples):
    text = page.read_text()
    for block in re.findall(r"```cpp\n(.*?)```", text, re.S):
        parts = re.split(r"^ *\.\.\.$", block, flags=re.M)
        quotation = re.compile(".*".join(re.escape(bare(part)) for part in parts))
        if not any(map(quotation.search, examples)):
            yield f"no example has this code:\n{block}"
    prose = re.sub(r"```.*?```", "", text, flags=re.S)
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link to {file}#{anchor} leads nowhere"


def main():
    examples = [bare(file.read_text()) for file in (ROOT / "examples").rglob("*.?pp")]
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    sys.exit("\n".join(f"{page.name}: {fault}" for page in pages for fault in faults(page, examples))
             or None)


main()
