"""What `model.json` holds."""

from typing import Any

from pydantic import BaseModel, FiniteFloat, PositiveFloat, PositiveInt, model_validator

from harness.files import digest

FORMAT_VERSION = 2


class Calibration(BaseModel, frozen=True):
    scale: PositiveFloat = 1.0
    """What the logits are multiplied by."""
    slope: FiniteFloat
    intercept: FiniteFloat


class ModelInfo(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    architecture: str
    dataset: str
    command: str
    recipe: dict[str, Any]
    revisions: dict[str, str]
    charges: tuple[str, ...]
    multi_label: bool
    members: PositiveInt
    """How many sets of weights are averaged: one, or one per fold."""
    choice: dict[str, int | FiniteFloat]
    calibrations: dict[str, Calibration] = {}
    """By variant. The standard one's name is empty."""
    dev_scores: dict[str, float]
    left_out: dict[str, int] = {}
    """By split, the cases that went unused because they copy a case that is scored."""
    extra_cases: dict[str, int] = {}
    """By source, the cases that `--extra` added."""
    hardware: str
    seconds: int
    resumed: bool
    """Whether `seconds` counts only the time since a checkpoint."""
    peak_memory_gb: float | None
    checksums: dict[str, str] = {}
    """The SHA-256 of each other file in `weights/`. Format 1 has none."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, stored: Any) -> Any:
        """In format 1, only `joint` is calibrated, and keeps that in its choice."""
        match stored:
            case {"choice": {"slope": slope, "intercept": intercept, **choice}}:
                calibration = {"slope": slope, "intercept": intercept}
                return stored | {"choice": choice, "calibrations": {"": calibration}}
        return stored

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the answers, but for the files in `weights/`."""
        deciding = {
            "architecture", "recipe", "revisions", "charges", "multi_label", "choice",
            "calibrations",
        }  # fmt: skip
        return self.model_dump(mode="json", include=deciding, exclude_none=True)

    @property
    def fingerprint(self) -> str | None:
        """Equal for two models only if they answer alike. A card of format 1 cannot tell."""
        return digest([self.settings, self.checksums])[:16] if self.checksums else None


def member_file(number: int) -> str:
    return f"member-{number}.safetensors"
