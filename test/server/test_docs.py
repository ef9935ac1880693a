"""The manual's SQL runs and gives the results shown, and its reference is complete."""

import re
from pathlib import Path

import pytest

from doc_examples import examples_of, run
from pgserver import column

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]

MEMBERS = """
    SELECT type, schema, identity, obj_description(objid, classid::regclass::name)
    FROM pg_depend, pg_identify_object(classid, objid, objsubid)
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'uuidx')
      -- Row and array types come with their tables and elements.
      AND NOT EXISTS (SELECT FROM pg_type WHERE oid = objid AND (typrelid <> 0 OR typelem <> 0))
"""


@pytest.mark.parametrize("page", filter(examples_of, PAGES), ids=lambda page: page.name)
def test_sql_runs_and_gives_what_is_shown(new_server, page):
    examples = examples_of(page)
    server = new_server()
    if not any("CREATE EXTENSION uuidx" in example.sql for example in examples):
        server.psql("CREATE EXTENSION uuidx")
    for example, output in zip(examples, run(server, examples), strict=True):
        example.check(output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_object_has_a_comment(db):
    members = db.execute(MEMBERS).fetchall()
    assert len(members) > 100
    assert [identity for _, _, identity, comment in members if not comment] == []


def test_reference_names_every_object(db):
    """All but the functions in uuidx_internal, which only the extension's own objects call."""
    code = " ".join(re.findall(r"`([^`\n]+)`", (TOP / "docs/reference.md").read_text()))
    missing = []
    for kind, schema, identity, _ in db.execute(MEMBERS):
        if schema == "uuidx_internal" and kind in ("function", "operator"):
            continue
        name = re.sub(r"\b(public|pg_catalog)\.", "", identity)
        name = name.split("(")[0].split(" USING")[0] if kind != "cast" else name.strip("()")
        if not re.search(rf"(?<![\w]){re.escape(name)}(?![\w])", code):
            missing.append(f"{kind} {identity}")
    missing += [
        name
        for name in column(db, "SELECT name FROM pg_settings WHERE name ~ '^uuidx'")
        if name not in code
    ]
    assert missing == []
