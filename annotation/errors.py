"""Failures that a user can act on. Their messages are shown as they are, so none quotes note text."""


class UserError(Exception):
    """The input or the request cannot be used; the message says why, and what to do."""

    http_status = 400


class NotAllowed(UserError):
    """The user lacks the role, or is blind to what was asked for."""

    http_status = 403


class Conflict(UserError):
    """The thing changed since the user loaded it."""

    http_status = 409
