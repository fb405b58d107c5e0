"""Why the ladder refuses a request."""

from rymd.errors import RymdError


class NotFound(RymdError):
    pass


class Forbidden(RymdError):
    pass


class Conflict(RymdError):
    """The request is well formed, but not possible as things stand."""


class Invalid(RymdError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field
