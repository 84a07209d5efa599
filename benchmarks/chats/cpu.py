"""Where the machine's CPU goes: to the server, to PostgreSQL, to making the load, or to something else."""

import multiprocessing
import os
import time
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path

import psutil


def cpu_seconds_under(process):
    """Of a process and its descendants. One that has exited is counted in its parent's times."""
    total = 0
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


def postmaster(url):
    """The first process of that PostgreSQL, or None if it is out of sight. Refuses one that skips syncing."""
    import psycopg

    with psycopg.connect(url) as connection:
        for setting in ("fsync", "synchronous_commit"):
            if connection.execute(f"SHOW {setting}").fetchone()[0] == "off":
                raise SystemExit(
                    f"That PostgreSQL has {setting} off, so commits cost too little. Turn it on."
                )
        with suppress(psutil.Error):
            if (backend := psutil.Process(connection.info.backend_pid)).name().startswith("postgres"):
                return backend.parent()
    return None


@contextmanager
def own_core(servers, database):
    """Keeps the load and PostgreSQL off one core, and the servers on it, as if they were on other machines.

    It does nothing on a single core, or except on Linux. The processes get their cores back afterwards.
    """
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    if len(cores) < 2:
        yield
        return
    others = {each: set(each.cpu_affinity()) for each in filter(None, (psutil.Process(), database))}
    try:
        for process in others:
            _confine(process, cores - {max(cores)})
        for server in servers:
            _confine(server, {max(cores)})
        yield
    finally:
        for process, before in others.items():
            _confine(process, before)


def _confine(process, cores):
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error, OSError):  # It has exited, or is another user's.
            for thread in each.threads():
                os.sched_setaffinity(thread.id, cores)


@dataclass(frozen=True)
class Seconds:
    """Running totals. Subtract an earlier reading."""

    clock: float
    server: float
    database: float
    load: float
    """This process's, and the model server's."""
    idle: float
    """Of all cores."""
    queued: float
    """For which the server's main thread could have run, but had no core. 0 except on Linux."""

    @classmethod
    def now(cls, target, database):
        models = [psutil.Process(child.pid) for child in multiprocessing.active_children()]
        machine, schedule = psutil.cpu_times(), Path(f"/proc/{target.process.pid}/schedstat")
        return cls(
            time.monotonic(),
            target.cpu_seconds(),
            cpu_seconds_under(database) if database else 0,
            time.process_time() + sum(sum(model.cpu_times()[:2]) for model in models),
            machine.idle + getattr(machine, "iowait", 0),
            int(schedule.read_text().split()[1]) / 1e9 if schedule.exists() else 0,
        )

    def __sub__(self, earlier):
        return Seconds(*(now - then for now, then in zip(astuple(self), astuple(earlier), strict=True)))

    @property
    def other(self):
        """Other programs', and what a hypervisor took."""
        return max(0, self.clock * psutil.cpu_count() - self.idle - self.server - self.database - self.load)
