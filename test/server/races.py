"""Sessions that run at the same time. Each helper goes on until it has seen the sessions meet, so a
test neither passes without a race nor fails for lack of luck."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import psycopg

from pgserver import value, wait_for

ONE_WAITS_FOR_ANOTHER = """SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event = 'transactionid'"""


def run_together(server, db, seed, *workers, rounds=250, options=""):
    """Calls each worker(conn, rng) on a connection of its own, and counts the results.

    Each is called `rounds` times, and then until one has been seen to wait for another's write.
    """
    may_stop = Event()

    def loop(number):
        rng, results = random.Random(f"{seed} {number}"), Counter()
        with server.connect(db.info.dbname, options=options) as conn:
            while results.total() < rounds or not may_stop.is_set():
                results[workers[number](conn, rng)] += 1
        return results

    with ThreadPoolExecutor(len(workers)) as pool:
        running = [pool.submit(loop, number) for number in range(len(workers))]
        try:
            wait_for(lambda: any_failed(running) or value(db, ONE_WAITS_FOR_ANOTHER), "a race")
        finally:
            may_stop.set()
        return sum((worker.result() for worker in running), Counter())


def run_beside_writers(server, db, action, write, is_underway):
    """Repeats action() until ten writes have begun and ended while the query is_underway was true.

    Two sessions of db's user call write(conn, n), one with the even numbers and one with the odd.
    Any error fails the test. Returns the number of writes.
    """
    stop, overlaps = Event(), []

    def loop(first):
        with server.connect(db.info.dbname, db.info.user) as conn:
            writes = 0
            while not stop.wait(0.002):
                was_underway = value(conn, is_underway)
                write(conn, first + 2 * writes)
                writes += 1
                if was_underway and value(conn, is_underway):
                    overlaps.append(first)
            return writes

    def has_raced():
        action()
        return any_failed(running) or len(overlaps) >= 10

    with ThreadPoolExecutor(2) as pool:
        running = [pool.submit(loop, first) for first in range(2)]
        try:
            wait_for(has_raced, "a race")
        finally:
            stop.set()
        return sum(writer.result() for writer in running)


def any_failed(running):
    """The loops above end early only by an error, which their result() then raises."""
    return any(future.done() for future in running)


class Session(psycopg.Connection):
    """A connection that can leave a command waiting, for races that a test stages step by step."""

    def start(self, command, *, blocked_by):
        """Returns the command's future, once the command waits for that other session."""
        self.running = self.pool.submit(self.execute, command)
        assert self.comes_to_wait_for(blocked_by), self.running.result()
        return self.running

    def comes_to_wait_for(self, other):
        """False if the command that was started ends instead."""
        query = "SELECT %s = ANY (pg_blocking_pids(%s))"
        pids = other.info.backend_pid, self.info.backend_pid
        wait_for(lambda: self.running.done() or value(self.observer, query, *pids), "a lock wait")
        return not self.running.done()


@contextmanager
def sessions(server, db, count):
    """Yields that many new sessions in the database of db, which must stay free to watch them."""
    opened = [
        Session.connect(server.conninfo(db.info.dbname), autocommit=True) for _ in range(count)
    ]
    pids = [session.info.backend_pid for session in opened]
    pool = ThreadPoolExecutor(count)
    for session in opened:
        session.pool, session.observer = pool, db
    try:
        yield opened
    finally:
        # A test that fails may leave commands waiting.
        db.execute("SELECT pg_terminate_backend(unnest(%s::int[]))", [pids])
        pool.shutdown()
        for session in opened:
            session.close()
