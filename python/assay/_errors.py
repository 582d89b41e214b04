"""The package's exceptions."""


class Error(Exception):
    """A run could not start, or could not end. A kernel that fails is no error: see `Results`."""

    exit_status = 1


class UsageError(Error):
    """An option, a declaration or a file is wrong."""

    exit_status = 2


class UnavailableError(Error):
    """A device or a library is missing, or there is nothing to run."""

    exit_status = 3


class Skip(Exception):
    """A kernel raises this, with the reason, to decline a case."""
