"""Puts failures into words."""

import sys
import traceback

_LONGEST_MESSAGE = 200


class TargetError(Exception):
    """The target cannot be used; the message names the mend."""


def encodable(text: str) -> str:
    return text.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


def describe_exception(error: BaseException) -> str:
    """The exception's type and first line, as text that can be encoded."""
    lines = str(error).strip().splitlines()
    return encodable(": ".join([type(error).__name__, *lines[:1]])[:_LONGEST_MESSAGE])


def explain_import(error: BaseException, file: str = "") -> str:
    """Why a target did not load, with the line of the user's `file` if that has a part in it."""
    if isinstance(error, TargetError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == file]
    frame = (own or frames)[-1]
    place = f" at {frame.filename}:{frame.lineno}"
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{sys.executable} has no module {error.name!r}{', imported' + place if own else ''}; "
            "install it there, set PYTHONPATH, or name another interpreter with --python"
        )
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        place = f" at {error.filename}:{error.lineno}"
        return f"it raised {type(error).__name__}: {error.msg}{place}; mend that so that it imports"
    return f"it raised {describe_exception(error)}{place}; mend that so that it imports"
