"""The errors that skillfit raises on purpose. Front ends show their message and nothing else."""


class SkillfitError(Exception):
    """Base of all of skillfit's own errors."""


class InputError(SkillfitError, ValueError):
    """A file, table or option that cannot be used. The message names place, cause and fix."""
