"""The jobs that have been submitted and not yet collected, kept where a crash cannot lose them."""

from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import AsyncFileLock
from pydantic import TypeAdapter

from harness.errors import HarnessError
from harness.files import digest, write_json


@dataclass(frozen=True)
class Job:
    file_id: str
    keys: frozenset[str]
    """Its lines' keys in the reply store."""
    id: str | None = None
    """None from just before the service is asked to start it, until the service has answered."""


class Journal:
    """One model's. Commands that share it hold its `lock` to submit or collect."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self.lock = AsyncFileLock(folder / "lock", run_in_executor=False)

    def jobs(self) -> list[Job]:
        return list(map(_read, sorted(self._folder.glob("*.json"))))

    def path(self, job: Job) -> Path:
        return self._folder / f"{digest(job.file_id)[:16]}.json"

    def write(self, job: Job) -> None:
        write_json(self.path(job), asdict(job) | {"keys": sorted(job.keys)})

    def remove(self, job: Job) -> None:
        self.path(job).unlink(missing_ok=True)


def _read(path: Path) -> Job:
    try:
        return TypeAdapter(Job).validate_json(path.read_bytes())
    except ValueError:
        raise HarnessError(
            f"{path} is damaged. It records a batch that may still be running. Cancel that at the "
            "service, delete this file, and run the same command again."
        ) from None
