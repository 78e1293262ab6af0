"""Whether the weights that a run was made with are still there."""

import shlex
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from harness.errors import InputError
from harness.files import cache_folder, checksum, digest, write_text
from harness.models.training.folder import ModelFolder
from harness.models.training.info import member_file
from harness.runs.folder import Run
from harness.runs.info import Part

RELEASED_MODELS_FOLDER = "trained_models"
QUICK_TO_HASH = 10_000_000  # bytes


@dataclass(frozen=True)
class _Held:
    """What a model's folder holds. A card of format 1 gives neither hash."""

    weights_hash: str | None = None
    fingerprint: str | None = None

    def fits(self, part: Part) -> bool:
        pairs = [(held, part.settings.get(key)) for key, held in vars(self).items()]
        return all(held == used for held, used in pairs if held and used)


class Staleness:
    """It looks into each model's folder once."""

    def __init__(self) -> None:
        self._held: dict[Path, _Held | None] = {}

    def is_stale(self, run: Run) -> bool:
        return not all(self._is_there(run, part) for part in run.parts if part.is_trained)

    def _is_there(self, run: Run, part: Part) -> bool:
        try:
            path = model_folder(run, part)
            if path not in self._held:
                self._held[path] = _look_into(ModelFolder(path))
        except (InputError, OSError, ValueError):  # its files are gone, or damaged
            return False
        held = self._held[path]
        return held is not None and held.fits(part)


def model_folder(run: Run, part: Part) -> Path:
    """Found from the results folder. Only if that has moved apart does the working folder count."""
    folder = part.details.get("folder")
    if not folder:  # format 1 has only the command that trained it
        flags = dict(pairwise(shlex.split(part.details.get("command", ""))))
        models = flags.get("--models", RELEASED_MODELS_FOLDER)
        folder = Path(models, part.label["model"].removeprefix("trained/"))
    results = run.path.parent.parent
    recorded = Path(results, run.info.working_folder or "..", folder)
    return recorded if recorded.parent.is_dir() else Path(folder)


def _look_into(folder: ModelFolder) -> _Held | None:
    info = folder.info()
    members = list(map(member_file, range(info.members)))
    if folder.is_trained:
        checksums = {name: _checksum(folder.weights / name) for name in info.checksums or members}
        if info.checksums and checksums != info.checksums:
            return None
    elif (folder.path / ".gitignore").exists():  # training writes one, and git leaves it behind
        return None
    else:
        checksums = info.checksums
    weights_hash = digest([checksums.get(name) for name in members]) if checksums else None
    return _Held(weights_hash, info.fingerprint)


def _checksum(path: Path) -> str:
    """Every command rebuilds the leaderboard, so a large file is read only when it has changed."""
    status = path.stat()
    if status.st_size < QUICK_TO_HASH:
        return checksum(path)
    key = digest([str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    remembered = cache_folder() / "checksums" / key
    with suppress(OSError, ValueError):
        if known := remembered.read_text(encoding="ascii"):
            return known
    found = checksum(path)
    with suppress(OSError):
        write_text(remembered, found)
    return found
