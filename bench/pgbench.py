"""Latencies of single statements, as pgbench sees them."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Bench


@dataclass(frozen=True)
class Latency:
    median_ns: float
    p99_ns: float


def latencies(bench: Bench, statements: Sequence[str], *options: str) -> list[Latency]:
    """One pgbench run that picks among the statements at random, so that noise hits all alike."""
    samples: list[list[int]] = [[] for _ in statements]
    with TemporaryDirectory() as name:
        scripts = [Path(name, f"{n}.sql") for n in range(len(statements))]
        for script, statement in zip(scripts, statements, strict=True):
            script.write_text(statement)
        files = [f"--file={script}" for script in scripts]
        log = f"--log-prefix={name}/log"
        bench.server.run(
            "pgbench", "-nl", "-Mprepared", log, *files, *options, bench.db.info.dbname
        )
        for path in Path(name).glob("log.*"):
            for line in path.read_text().splitlines():
                # Under --rate the latency includes the lag behind the schedule, in a last field.
                _, _, latency_us, script_number, _, _, *lag_us = map(int, line.split())
                samples[script_number].append(latency_us - sum(lag_us))
    # pgbench logs whole microseconds; median_grouped() interpolates within the middle one.
    return [
        Latency(
            statistics.median_grouped(us) * 1000,
            statistics.quantiles(us, n=100, method="inclusive")[98] * 1000,
        )
        for us in samples
    ]
