"""Names for processes, so that what a killed one held is freed at once, not at its deadline."""

import os
import socket

import psutil


def this_process() -> str:
    return f"{socket.gethostname()} {os.getpid()}"


def has_died(process: str) -> bool:
    """True only when certain: a process on another machine counts as alive."""
    host, _, pid = process.rpartition(" ")
    if host != socket.gethostname():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
