"""Reading query plans."""

from pgserver import value


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


def explain(db, query):
    """Runs the query, and returns the top node of its plan."""
    return value(db, f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")[0]["Plan"]


def scans(plan):
    return [node for node in nodes(plan) if "Scan" in node["Node Type"] and "Relation Name" in node]


def rows_read(plan):
    """How many rows the scans of tables looked at."""
    return sum(
        (scan["Actual Rows"] + scan.get("Rows Removed by Filter", 0)) * scan["Actual Loops"]
        for scan in scans(plan)
    )
