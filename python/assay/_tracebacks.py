"""An exception of the user's, as a result's message."""

import textwrap
import traceback
from pathlib import Path

from ._errors import Error

_PACKAGE = Path(__file__).parent
_INDENT = " " * 10  # with the traceback's own, to the column in which a report has its texts


def _is_users(frame: traceback.FrameSummary) -> bool:
    return Path(frame.filename).parent != _PACKAGE and not frame.filename.startswith("<frozen importlib")


def describe(error: BaseException) -> str:
    """The exception, then the calls that led to it, and then any exception that it was raised from."""
    if isinstance(error, Error):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame)]
    headline, _, rest = "".join(traceback.format_exception_only(error)).strip().partition("\n")
    details = textwrap.indent(rest + "\n", "  ") if rest else ""
    details += "".join(traceback.format_list([tuple(frame) for frame in frames]))  # as tuples, they get no carets
    text = f"{headline}\n{textwrap.indent(details, _INDENT)}".rstrip()
    return f"{text}\n{_INDENT}  from {describe(error.__cause__)}" if error.__cause__ else text
