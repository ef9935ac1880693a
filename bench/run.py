"""Runs the cases in bench/cases on a throwaway server. Start it with "make bench".

A case is a module with a function run(bench). The first line of its docstring is its title. One
that sets SIZED = False runs at the largest size only.
"""

import argparse
import importlib
import pickle
import time
from pathlib import Path

import report
from harness import SETTINGS, TARGET_ROWS, Bench, Ratio, Result
from pgserver import Server

TOP = Path(__file__).parent.parent
SAVED = TOP / "build" / "bench"
CASES = sorted(
    (path.stem for path in (TOP / "bench" / "cases").glob("[a-z]*.py")),
    key=lambda name: (name != "generators", name != "single_row", name == "key_choice", name),
)


def rounds_for(rows: int) -> int:
    """Short runs are the noisiest, and the cheapest to repeat."""
    return 7 if rows <= 100_000 else 3 if rows <= 1_000_000 else 1


def title_of(case: str) -> str:
    return str(importlib.import_module(f"cases.{case}").__doc__).splitlines()[0].rstrip(".")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=f"of {', '.join(CASES)}")
    parser.add_argument("--rows", type=int, nargs="+", default=[TARGET_ROWS])
    parser.add_argument("--rounds", type=int, help="how often each statement is timed")
    parser.add_argument(
        "--report",
        action="store_true",
        help="rewrite the tables and charts in docs, from each case's last run",
    )
    args = parser.parse_args()

    modules = {name: importlib.import_module(f"cases.{name}") for name in args.cases}
    sized = {name: getattr(case, "SIZED", True) for name, case in modules.items()}
    runs = [
        (name, rows)
        for name in modules
        for rows in (args.rows if sized[name] else [max(args.rows)])
    ]
    results: dict[str, list[Result]] = {name: [] for name in modules}
    SAVED.mkdir(parents=True, exist_ok=True)
    start = time.monotonic()

    with Server(SETTINGS) as server:
        version = server.psql("SHOW server_version").split()[0]
        for number, (name, rows) in enumerate(runs, 1):
            title = title_of(name)
            progress = f"[{number}/{len(runs)}, {time.monotonic() - start:.0f} s]"
            size = f", {rows:,} rows" if sized[name] else ""
            print(f"\n{progress} {title}{size}", flush=True)
            with server.create_database("bench") as db:
                rounds = args.rounds or rounds_for(rows if sized[name] else TARGET_ROWS)
                modules[name].run(Bench(server, db, title, rows, rounds, results[name]))
            server.psql("DROP DATABASE bench WITH (FORCE)")
            (SAVED / name).write_bytes(pickle.dumps(results[name]))

    ratios = [r for found in results.values() for r in found if isinstance(r, Ratio) and r.target]
    print(f"\n{sum(not r.missed for r in ratios)} of {len(ratios)} targets met")
    if args.report:
        files = [SAVED / name for name in CASES if (SAVED / name).exists()]
        saved = [result for file in files for result in pickle.loads(file.read_bytes())]
        report.write(saved, [title_of(name) for name in CASES], version, TOP / "docs")


if __name__ == "__main__":
    main()
