"""The command's answers, kept for as long as the files that it read are the same.

An answer is Python that will be run, so only a folder that is the user's alone is used.
Whatever goes wrong here costs time and nothing else.
"""

from __future__ import annotations

import hashlib
import json
import os
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

MOST_ENTRIES = 500
MOST_BYTES = 256_000_000
SUFFIX = ".build"
UNREADABLE = "?"


def changed_inputs(inputs: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each file or folder that has changed, with the state that the command found."""
    for kind, state_of in (("folders", folder_state), ("files", file_state)):
        for path, state in inputs[kind].items():
            if state != state_of(path):
                yield path, state


def file_state(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return digest(file.read())
    except OSError:
        return UNREADABLE


def folder_state(path: str) -> str:
    try:
        with os.scandir(path) as entries:
            names = [
                os.fsencode(it.name).decode(errors="replace").encode()
                + (b"/" if it.is_dir() else b"")
                for it in entries
                if it.name != "__pycache__"
            ]
    except OSError:
        return UNREADABLE
    return digest(b"\0".join(sorted(names)))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def load(key: object) -> dict[str, Any] | None:
    name = name_of(key)
    with suppress(OSError), private_folder() as folder:
        with open(os.open(name, os.O_RDONLY, dir_fd=folder), "rb") as file:
            checksum, _, text = file.read().partition(b"\n")
        if checksum != digest(text).encode():
            return None
        answer = dict(json.loads(text))
        if any(changed_inputs(answer["inputs"])):
            return None
        # The least recently used go first.
        with suppress(OSError):
            os.utime(name, dir_fd=folder)
        return answer
    return None


def store(key: object, answer: Mapping[str, Any]) -> None:
    """By renaming, so that another process finds a whole entry or none."""
    text = json.dumps(answer).encode()
    draft = f"{os.urandom(16).hex()}{SUFFIX}"
    with suppress(OSError), private_folder() as folder:
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(draft, flags, 0o600, dir_fd=folder), "wb") as file:
                file.write(digest(text).encode() + b"\n" + text)
            os.replace(draft, name_of(key), src_dir_fd=folder, dst_dir_fd=folder)
        except OSError:
            os.unlink(draft, dir_fd=folder)
        prune(folder)


def prune(folder: int) -> None:
    entries = []
    for name in os.listdir(folder):
        with suppress(OSError):
            status = os.stat(name, dir_fd=folder)
            if name.endswith(SUFFIX):
                entries.append((status.st_mtime_ns, status.st_size, name))
    total = 0
    for count, (_, size, name) in enumerate(sorted(entries, reverse=True)):
        total += size
        if count >= MOST_ENTRIES or total > MOST_BYTES:
            with suppress(OSError):
                os.unlink(name, dir_fd=folder)


def name_of(key: object) -> str:
    return digest(json.dumps(key).encode()) + SUFFIX


@contextmanager
def private_folder() -> Iterator[int]:
    """Held open, so that nobody can put another in its place once it is checked."""
    parent = os.environ.get("SQLDAG_CACHE") or tempfile.gettempdir()
    path = os.path.join(parent, f"sqldag-cache-{os.geteuid()}")
    os.makedirs(path, mode=0o700, exist_ok=True)
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        status = os.fstat(folder)
        if status.st_uid != os.geteuid() or stat.S_IMODE(status.st_mode) & 0o077:
            raise PermissionError(path)
        yield folder
    finally:
        os.close(folder)
