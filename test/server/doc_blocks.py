"""Code from the manual, so that a test checks what the reader is shown."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def block(page, containing):
    """The page's one code block that has that text."""
    blocks = re.findall(r"^```\w+\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)
    [found] = [code for code in blocks if containing in code]
    return found
