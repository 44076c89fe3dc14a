"""The process's one cache, through which cues, folds, noise conditions and consecutive jobs share their work."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import wraps
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache
from xxhash import xxh3_128

from avlive.core.components import is_built_in

MAX_CACHE_BYTES = 540 << 20
ENTRY_OVERHEAD_BYTES = 1024
PLAIN_TYPES = {type(None), bool, int, float, str, bytes}


def _count_bytes(value: Any) -> int:
    if isinstance(value, tuple | dict):
        return sum(map(_count_bytes, value.values() if isinstance(value, dict) else value))
    return getattr(value, "nbytes", 0)


_lock = Lock()
_cache = LRUCache[Hashable, Any](MAX_CACHE_BYTES, lambda value: ENTRY_OVERHEAD_BYTES + _count_bytes(value))


def get_or_compute[Value](key: Hashable, compute: Callable[[], Value]) -> Value:
    """The cached value of ``key``: an array, or a tuple or dict of arrays, which the caller must not modify."""
    with _lock, suppress(KeyError):
        return _cache[key]
    value = compute()
    with _lock, suppress(ValueError):  # raised for a value that exceeds the whole cache
        _cache[key] = value
    return value


def clear_cache() -> None:
    with _lock:
        _cache.clear()


def memoised[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Cache results by the content of the arguments: arrays, plain values, and containers and dataclasses of them.

    For a method that includes the class and the settings of ``self``. A call with anything else is not cached,
    nor one with a plug-in's dataclass, whose methods may read more than its fields.
    The result must be a number, an array or a tuple of them, and its arrays come back read-only.
    """

    @wraps(function)
    def call_cached(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        def compute() -> Any:
            return _copy_read_only(function(*args, **kwargs))

        is_hashable = _update_hash(content := xxh3_128(), (args, kwargs))
        return get_or_compute((function, content.digest()), compute) if is_hashable else compute()

    return call_cached


def _update_hash(content: xxh3_128, value: Any) -> bool:
    """Add an array or a container to the hash ``content``, and return whether its type allows that."""
    content.update(repr(type(value)).encode())
    if type(value) is np.ndarray or isinstance(value, np.number):
        # The strides decide the order of sums, and so their rounding.
        content.update(f"{value.dtype.str}{value.shape}{value.strides}".encode())
        if is_plain := value.dtype.kind not in "OVT":
            content.update(np.ascontiguousarray(value).view(np.uint8).data)
        return is_plain
    if is_dataclass(value) and is_built_in(value):
        parts = [getattr(value, field.name) for field in fields(value)]
    elif isinstance(value, tuple | list | dict):
        parts = list(value.items() if isinstance(value, dict) else value)
    else:
        return False
    content.update(repr([part if type(part) in PLAIN_TYPES else ... for part in parts]).encode())
    return all(_update_hash(content, part) for part in parts if type(part) not in PLAIN_TYPES)


def _copy_read_only(result: Any) -> Any:
    """A copy that cannot be made writeable, and that keeps no larger base array alive."""
    if isinstance(result, np.ndarray):
        return np.frombuffer(result.tobytes(), result.dtype).reshape(result.shape)
    if isinstance(result, tuple):
        return getattr(result, "_make", tuple)(map(_copy_read_only, result))
    if result is None or isinstance(result, int | float | np.number | np.bool):
        return result
    raise TypeError(f"a memoised function may not return a {type(result).__name__}")
