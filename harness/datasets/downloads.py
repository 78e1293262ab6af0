"""Fetch a file from its authors' repository at a pinned commit, and check it on every use."""

import hashlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from harness.datasets.text import read_bytes
from harness.errors import HarnessError, InputError

HOST = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class RemoteFile:
    repository: str
    """`owner/name/commit`."""
    path: str
    sha256: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def url(self) -> str:
        return f"{HOST}/{self.repository}/{self.path}"


def fetch(remote: RemoteFile, folder: Path) -> Path:
    path = folder / remote.name
    if not path.exists():
        _download(remote, path)
    # Checked here because pooch would overwrite a file that differs, and it may be the user's.
    elif hashlib.sha256(read_bytes(path)).hexdigest() != remote.sha256:
        raise InputError(
            f"{path}: this is not the published file; its SHA-256 differs. It is corrupt or was "
            f"edited. Move it away, and it will be downloaded again from {remote.url}"
        )
    return path


def _download(remote: RemoteFile, path: Path) -> None:
    import pooch

    by_hand = f"Try again, or download {remote.url} by hand and save it as {path}"
    try:
        pooch.retrieve(
            remote.url,
            f"sha256:{remote.sha256}",
            fname=path.name,
            path=path.parent,
            downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS),
        )
    except OSError as error:
        raise HarnessError(f"Could not download {remote.name} ({error}). {by_hand}") from None
    except ValueError:
        raise InputError(
            f"The download of {remote.name} is corrupt: its SHA-256 differs, so it was not kept. "
            + by_hand
        ) from None
