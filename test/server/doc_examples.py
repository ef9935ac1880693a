"""The SQL blocks of a page, and the results that it shows. docs/development.md has the rules."""

import re
from dataclasses import dataclass

BLOCK = re.compile(
    r"(?:<!-- (not run|fails|varies): ([^\n]*) -->\n *)?```sql\n(.*?)```(?:\n+```text\n(.*?)```)?",
    re.DOTALL,
)
GIVES = re.compile(r"(?<=;) +-- gives (.*)")
END_OF_BLOCK, END_OF_STATEMENT = "@end of block@", "@end of statement@"
FOOTER = re.compile(r"\((\d+) rows?\)")


@dataclass
class Example:
    marker: str
    detail: str
    sql: str
    shown: str

    def script(self):
        sql = GIVES.sub(rf"\n\\echo {END_OF_STATEMENT}", self.sql)
        if "pg_reload_conf" in sql:
            sql += "DO 'BEGIN PERFORM pg_sleep(1); END';\n"  # A reload returns before it is done.
        if self.marker != "fails":
            return sql
        return (
            f"\\set LAST_ERROR_SQLSTATE none\n\\set ON_ERROR_STOP off\n{sql}"
            "\\set ON_ERROR_STOP on\n\\echo :LAST_ERROR_SQLSTATE\n"
        )

    def check(self, output):
        *parts, rest = output.split(f"{END_OF_STATEMENT}\n")
        for given, part in zip(GIVES.findall(self.sql), parts, strict=True):
            *lines, footer = part.splitlines()
            rows = lines[len(lines) - int(FOOTER.fullmatch(footer)[1]) :]
            assert (", ".join(row.split("|")[-1] or "null" for row in rows) or "no row") == given, (
                self.sql
            )

        actual, shown = self.cells(rest), self.cells(self.shown)
        if self.marker == "fails":
            assert rest.splitlines()[-1] == self.detail, self.sql
            messages = re.findall(r"^-- ((?:ERROR|DETAIL|HINT): .*)", self.sql, re.MULTILINE)
            for line in shown + self.cells("\n".join(messages)):
                assert line in actual, self.sql
        elif shown:
            assert actual[-len(shown) :] == shown, self.sql

    def cells(self, text):
        """The lines of psql's output as lists of cells, without its padding, rules and footers."""
        lines = [
            [" ".join(cell.split()) for cell in line.split("|")]
            for line in text.splitlines()
            if line.strip("-+ ") and not FOOTER.fullmatch(line)
        ]
        if self.marker == "varies":
            return [[bool(re.search(r"\d", cell)) or cell for cell in line] for line in lines]
        return lines


def examples_of(page):
    found = [Example(*groups) for groups in BLOCK.findall(page.read_text())]
    return [example for example in found if example.marker != "not run"]


def run(server, examples):
    """Runs them in one session, and returns what psql printed for each, with the errors."""
    script = "".join(f"{example.script()}\\echo {END_OF_BLOCK}\n" for example in examples)
    output = server.run("sh", "-c", "psql -XqA -vON_ERROR_STOP=1 2>&1", stdin=script)
    return output.split(f"{END_OF_BLOCK}\n")[:-1]
