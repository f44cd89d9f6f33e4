"""What the engine asks about the call of a user's function, and about its result."""

from __future__ import annotations

import sys
import traceback

from lifetime_check._calls.results import arrays_in, exports_of, sources_in
from lifetime_check._errors import describe_exception, encodable

__all__ = ["arrays_in", "exports_of", "sources_in"]

_LONGEST_TRACEBACK = 6000


def describe_failure(error: BaseException) -> tuple[str, str]:
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    return describe_exception(error), encodable("".join(lines).strip()[-_LONGEST_TRACEBACK:])


def numpy_api() -> object:
    """The capsule of NumPy's C API. None without NumPy, and False if it has no memory handlers."""
    for name in ("numpy._core._multiarray_umath", "numpy.core._multiarray_umath"):
        names = vars(sys.modules[name]) if name in sys.modules else {}
        if "_ARRAY_API" in names:
            return "get_handler_name" in names and names["_ARRAY_API"]
    return None
