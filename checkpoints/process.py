"""Names for processes, so that what a killed one held is freed at once, not at its deadline."""

import os
import socket
from functools import cache
from pathlib import Path

import psutil


def this_process() -> str:
    return f"{_place()} {os.getpid()}"


def has_died(process: str) -> bool:
    """True only when certain: a process on another machine counts as alive."""
    place, _, pid = process.rpartition(" ")
    if place != _place():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


@cache
def _place() -> str:
    """Where a process id means one process. Containers and cloned machines share host names."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:  # not Linux
        return socket.gethostname()
