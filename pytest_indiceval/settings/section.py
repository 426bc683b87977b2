"""What every section of a preset has in common."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def as_list(value: object) -> object:
    return [] if value is None else value if isinstance(value, list) else [value]


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Texts = Annotated[list[str], BeforeValidator(as_list)]
Number = Annotated[float, BeforeValidator(_no_boolean)]
Count = Annotated[int, BeforeValidator(_no_boolean), Field(ge=1)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_empty_tables(cls, given: object) -> object:
        """A key such as `map:` with nothing under it is null in YAML."""
        if not isinstance(given, dict):
            return given
        tables = {name for name, field in cls.model_fields.items() if field.default == {}}
        return {k: v for k, v in given.items() if v is not None or k not in tables}
