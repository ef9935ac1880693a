"""Runs the cases in bench/cases on a throwaway server. Start it with "make bench".

A case is a module with a function run(bench). The first line of its docstring is its title.
"""

import argparse
import importlib
from pathlib import Path

from harness import Bench, Figure, Ratio
from pgserver import Server

CASES = sorted(path.stem for path in (Path(__file__).parent / "cases").glob("[a-z]*.py"))

SETTINGS = {
    "fsync": "on",
    "shared_buffers": "2GB",
    "max_wal_size": "16GB",
    "checkpoint_timeout": "1h",
    "autovacuum": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": 0,
    "max_parallel_maintenance_workers": 0,
    "max_locks_per_transaction": 256,
}


def run_case(server: Server, name: str, rows: int, rounds: int) -> list[Ratio | Figure]:
    case = importlib.import_module(f"cases.{name}")
    title = str(case.__doc__).splitlines()[0].rstrip(".")
    print(f"\n{title}, {rows:,} rows", flush=True)
    with server.create_database("bench") as db:
        bench = Bench(server, db, title, rows, rounds)
        case.run(bench)
    server.psql("DROP DATABASE bench WITH (FORCE)")
    return bench.results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=f"of {', '.join(CASES)}")
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000])
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    with Server(SETTINGS) as server:
        for rows in args.rows:
            for name in args.cases:
                run_case(server, name, rows, args.rounds)


if __name__ == "__main__":
    main()
