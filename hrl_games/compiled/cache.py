"""Compiled code on disk, where a file that cannot be read or written costs only a compile.

Numba's own files have no checksum, and its index can come to name the wrong file. Here each
signature has one file, replaced whole, and there is no index. The hooks used are private to Numba.
"""

import hashlib
import pickle
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def keep_on_disk(dispatcher: Any) -> None:
    """Turn the disk cache on. With no writable cache folder, each process compiles for itself."""
    with suppress(RuntimeError, OSError):
        dispatcher._cache = _Cache(dispatcher.py_func)


def is_kept_on_disk(dispatcher: Any) -> bool:
    return isinstance(dispatcher._cache, _Cache)


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        origin = repr((numba.__version__, self._impl.locator.get_source_stamp())).encode()
        self._cache_file = _Files(Path(self.cache_path), self._impl.filename_base, origin)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # unpickling may raise anything
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _Files:
    """One function's files. Each holds a checksum, and then the pickled key and code.

    The checksum also covers `origin`, so a file from another Numba or source counts as damaged.
    """

    def __init__(self, folder: Path, name: str, origin: bytes) -> None:
        self._folder, self._name, self._origin = folder, name, origin

    def load(self, key: Any) -> Any:
        content = self._path(key).read_bytes()
        checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(pickled):
            return None
        saved_key, code = pickle.loads(pickled)
        return code if saved_key == key else None

    def save(self, key: Any, code: Any) -> None:
        pickled, draft = dumps((key, code)), self._folder / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.write_bytes(self._checksum(pickled) + pickled)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)

    def flush(self) -> None:
        for path in self._folder.glob(f"{self._name}.*.nbc"):
            path.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        digest = hashlib.blake2b(repr(key).encode(), digest_size=6).hexdigest()
        return self._folder / f"{self._name}.{digest}.nbc"

    def _checksum(self, pickled: bytes) -> bytes:
        return hashlib.sha256(self._origin + pickled).digest()
