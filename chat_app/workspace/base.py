"""The base class of everything that an author writes in YAML."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, StringConstraints

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Definition(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    shorthand: ClassVar[str | None] = None
    """The field that plain text stands for, as in `collaborators: [billing]`."""
    unwritten: ClassVar[tuple[str, ...]] = ()
    """Fields that loading fills in, and that a file must not give."""
    phrases: ClassVar[tuple[str, ...]] = ()
    sentences: ClassVar[tuple[str, ...]] = ()
    """Lists whose items may hold a comma. Any other list holds names. See `yaml/lists.py`."""

    @classmethod
    def key_order(cls) -> list[str]:
        """Its fields, in the order that they are written to a file."""
        return list(cls.model_fields)
