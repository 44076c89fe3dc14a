"""Mapping a function over processes, any of which may die."""

import multiprocessing
import os
from collections.abc import Callable, Generator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from threading import Thread
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

_work: list[Callable[[int], Any]] = []


def in_order[Result](work: Callable[[int], Result], count: int, workers: int) -> Generator[Result | None]:
    """``work(0)`` to ``work(count - 1)``, with None for each call that kills its process.

    The processes are forked, so ``work`` may hold what cannot be pickled, such as a plug-in's class.
    """
    done, alone = 0, False
    while done < count:
        batch = range(done, done + 1 if alone else count)
        pool = ProcessPoolExecutor(min(workers, len(batch)), multiprocessing.get_context("fork"), _start, (work,))
        try:
            for result in pool.map(_call, batch):
                done += 1
                yield result
            alone = False
        except BrokenProcessPool:
            # Any call under way may be the cause, so the first is blamed only once it has also died alone.
            if alone:
                done += 1
                yield None
            alone = not alone
        finally:
            pool.shutdown(cancel_futures=True)


def _start(work: Callable[[int], Any]) -> None:
    threadpool_limits(1)
    cv2.setNumThreads(0)  # serial; 1 would join the threads of the parent, which a forked process lacks
    Thread(target=_exit_with_parent, daemon=True).start()
    np.empty(30 << 20, np.uint8)  # once it has freed so much, glibc stops handing each frame back to the kernel
    _work[:] = [work]


def _exit_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for work forever, with enrolments in its memory."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(index: int) -> Any:
    return _work[0](index)
