"""Times statements side by side. The machine may be noisy, so only ratios within a run count."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from pgserver import Connection, Server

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

TARGET_ROWS = 1_000_000

Step = str | Callable[[], object]


@dataclass(frozen=True)
class Entry:
    """One contestant. Only `run` is timed; if it returns a float, that is its time in seconds."""

    label: str
    run: Step
    before: Step | None = None


@dataclass(frozen=True)
class Ratio:
    """Nanoseconds per unit of work, ours and the peer's, and the least speed-up that is wanted."""

    group: str
    name: str
    rows: int
    ours_ns: float
    peer: str
    peer_ns: float
    target: float | None

    @property
    def speedup(self) -> float:
        return self.peer_ns / self.ours_ns

    @property
    def missed(self) -> bool:
        return self.target is not None and self.speedup < self.target

    @property
    def verdict(self) -> str:
        if self.target is None:
            return ""
        return f"{self.target:.3g}x {'MISSED' if self.missed else 'met'}"


@dataclass(frozen=True)
class Figure:
    """A measurement that is not a race, such as a size."""

    group: str
    name: str
    rows: int
    amount: float
    unit: str
    subject: str = ""  # figures of several subjects make a table


@dataclass(frozen=True)
class Curve:
    """A subject's rate of work, in rows a second, over equal parts of the rows."""

    group: str
    subject: str
    rows: int
    rates: list[float]


Result = Ratio | Figure | Curve


@dataclass
class Bench:
    """What a case gets: a new database with uuidx, and the number of rows to work on."""

    server: Server
    db: Connection
    group: str
    rows: int
    rounds: int
    results: list[Result] = field(default_factory=list)

    @property
    def core_v7(self) -> str:
        """The nearest thing to uuid_v7() that the server has of its own."""
        return "uuidv7()" if self.db.info.server_version >= 180000 else "gen_random_uuid()"

    @property
    def series(self) -> str:
        """A FROM item that streams `rows` numbers, in the column g."""
        return f"(SELECT generate_series(1, {self.rows}) AS g) AS series"

    def select(self, call: str) -> Entry:
        """Makes `rows` ids. A burst may borrow a second; this one starts with none borrowed."""
        rest = "SELECT pg_sleep_for(max(ahead)) FROM uuidx_status()"
        return Entry(f"SELECT {call}", f"SELECT count({call}) FROM {self.series}", rest)

    def seconds(self, *entries: Entry, rotate: bool = False) -> list[float]:
        """The best time of each entry. They take turns, so that noise hits all alike.

        With `rotate`, each round begins with another entry.
        """
        best = [math.inf for _ in entries]
        turns = deque(range(len(entries)))
        for _ in range(self.rounds):
            for n in turns:
                best[n] = min(best[n], self._time(entries[n]))
            turns.rotate(rotate)
        return best

    def race(
        self, *ours: Entry, peer: Entry, target: float | None = None, units: int | None = None
    ) -> None:
        """Records each of ours beside the peer, per row or else per one of `units`.

        The target is a speed-up: "within 5%" is 1 / 1.05. It is set for a million rows.
        """
        target = target if self.rows == TARGET_ROWS else None
        times = self.seconds(peer, *ours, rotate=True)
        peer_ns, *ours_ns = (s * 1e9 / (units or self.rows) for s in times)
        for entry, ns in zip(ours, ours_ns, strict=True):
            self.ratio(entry.label, ns, peer.label, peer_ns, target)

    def ratio(
        self, name: str, ours_ns: float, peer: str, peer_ns: float, target: float | None = None
    ) -> None:
        result = Ratio(self.group, name, self.rows, ours_ns, peer, peer_ns, target)
        self.results.append(result)
        print(
            f"  {name:<52} {ours_ns:>9.0f} ns {result.speedup:>6.2f}x {peer:<28} {result.verdict}",
            flush=True,
        )

    def figure(self, name: str, amount: float, unit: str, subject: str = "") -> None:
        self.results.append(Figure(self.group, name, self.rows, amount, unit, subject))
        print(
            f"  {f'{subject}: {name}' if subject else name:<52} {amount:>9.1f} {unit}", flush=True
        )

    def _do(self, step: Step) -> object:
        return self.db.execute(step, prepare=False) if isinstance(step, str) else step()

    def _time(self, entry: Entry) -> float:
        if entry.before:
            self._do(entry.before)
        start = time.perf_counter()
        result = self._do(entry.run)
        return result if isinstance(result, float) else time.perf_counter() - start
