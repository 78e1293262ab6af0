"""Settings that flags, suite files and Python calls all spell the same way."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.errors import InputError, did_you_mean


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str = "") -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                cause = f'"{name}" is not a setting.{did_you_mean(name, cls.model_fields)}'
            else:
                cause = f"{name if where else flag(name)}: {fault['msg']}."
            raise InputError(f"{where}: {cause}" if where else cause) from None


def listed(value: Any) -> list[Any]:
    """One value where a setting takes several."""
    values = value if isinstance(value, list | tuple | range) else [value]
    return [str(item) if isinstance(item, Path) else item for item in values if item is not None]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
