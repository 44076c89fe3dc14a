"""With this folder on PYTHONPATH, each job's script adds what it used to usage.jsonl in the study's folder."""

import atexit
import json
import re
import sys
import time
from pathlib import Path

STARTED = time.monotonic()
MAIN = sys.modules["__main__"]


def record():
    job = MAIN.snakemake
    usage = {
        "rule": job.rule,
        "output": job.output[0],
        "threads": job.threads,
        "mem_mb": job.resources.mem_mb,
        "runtime": job.resources.runtime,
        "wall_s": time.monotonic() - STARTED,
        "main_thread_s": time.thread_time(),
        "cpu_s": time.process_time(),  # of all threads, those that have ended too
        "peak_mb": int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024,
    }
    with Path("usage.jsonl").open("a") as file:
        file.write(f"{json.dumps(usage)}\n")


if ".snakemake/scripts/" in sys.orig_argv[-1]:
    atexit.register(record)
