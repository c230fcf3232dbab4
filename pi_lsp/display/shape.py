"""The bases of everything that a command returns."""

import msgspec


class Shape(msgspec.Struct, kw_only=True, rename="camel", omit_defaults=True):
    """A JSON object. A field that has a default is left out while it holds it."""


class WithMessage(Shape, kw_only=True):
    """A result with a sentence to show the user."""

    message: str
