"""Files that another program has open. On Windows, Excel lets no one else write such a file."""

import sys
import time
from pathlib import Path

from gpusim.model.errors import warn

POLL_SECONDS = 0.25
SILENT_POLLS = 4  # a virus scanner holds a new file for a moment


def is_open_elsewhere(path: Path) -> bool:
    """Whether that, and not a lack of permission, keeps it from being written."""
    if sys.platform == "win32":
        import _winapi  # `open` raises the same PermissionError for both

        share_all, sharing_violation = 0b111, 32
        arguments = _winapi.GENERIC_WRITE, share_all, 0, _winapi.OPEN_EXISTING, 0, 0
        try:
            _winapi.CloseHandle(_winapi.CreateFile(str(path), *arguments))
        except OSError as error:
            return error.winerror == sharing_violation
    return False


def wait_until_closed(path: Path) -> bool:
    """Tells whether it had to wait."""
    polls = 0
    while is_open_elsewhere(path):
        if polls == SILENT_POLLS:
            warn(f"{path} is open in another program, such as Excel; close it there to go on")
        time.sleep(POLL_SECONDS)
        polls += 1
    return polls > 0
