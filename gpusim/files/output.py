"""Writing files so that a refusal comes first, and a failure loses nothing."""

import os
import secrets
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gpusim.errors import GpusimError, RunError, about


def check_output(path: Path, suffixes: Collection[str], *, overwrite: bool = True) -> None:
    """Refuse, before any work is done, a file that could not or may not be written."""
    with about(path):
        if path.suffix.lower() not in suffixes:
            raise GpusimError(f"the name should end in {' or '.join(suffixes)}")
        if path.is_dir():
            raise GpusimError("this is a folder")
        if path.exists() and not overwrite:
            raise GpusimError("it exists already; add --overwrite to replace it")
        if path.exists() and not os.access(path, os.W_OK):
            raise GpusimError("it is read-only")
    check_folder(path.parent)


def check_folder(folder: Path) -> None:
    with about(f"cannot write in the folder {folder}"):
        tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    target = path.resolve()  # write through a link, not over it
    draft = target.with_name(f".gpusim-{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise RunError(f"{path}: could not be written: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)
