"""API keys by address, in a file of their own that only its owner can read."""

import json
import os
import tempfile
from pathlib import Path
from threading import Lock

from gp_snake.base.errors import InputError
from gp_snake.base.files import read_text
from gp_snake.problems.boards.llm.services import read_address, read_key

FILE, FORMAT = "keys.json", 1


class Keys:
    def __init__(self, folder: Path) -> None:
        self._path, self._writing = folder / FILE, Lock()
        if self.by_address():
            self._path.chmod(0o600)  # a copy from a backup may have lost these permissions

    def by_address(self) -> dict[str, str]:
        if not self._path.exists():
            return {}
        try:
            content = json.loads(read_text(self._path))
            if content["format"] <= FORMAT:
                return {url: str(key) for url, key in content["keys"].items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{self._path} is damaged. Delete it, and enter the keys again."
            ) from None
        raise InputError(f"{self._path} has a newer format. Upgrade gp-snake.")

    def save(self, url: str, key: str) -> None:
        """Store the key for an address. An empty key removes the stored one."""
        with self._writing:
            keys = self.by_address() | {read_address(url): read_key(key)}
            content = {"format": FORMAT, "keys": {url: key for url, key in keys.items() if key}}
            handle, draft = tempfile.mkstemp(dir=self._path.parent, prefix=".keys")  # mode 600
            try:
                with open(handle, "w") as stream:
                    json.dump(content, stream)
                    stream.flush()
                    os.fsync(handle)
                os.replace(draft, self._path)
            finally:
                Path(draft).unlink(missing_ok=True)
