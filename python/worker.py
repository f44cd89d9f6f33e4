"""The Python host's entry point: worker.py ENGINE KIND [ARGUMENT...].

It runs in the user's interpreter, from CPython 3.9 on, with nothing installed into it.
"""

import os
import sys

# Sends Python's objects through malloc, with the hooks that notice a missing GIL. A free-threaded
# build has to keep its own allocator.
ALLOCATOR = "debug" if "t" in sys.abiflags else "malloc_debug"


def restart_with_counted_allocator() -> None:
    if os.environ.get("PYTHONMALLOC") != ALLOCATOR:
        os.environ["PYTHONMALLOC"] = ALLOCATOR
        os.execv(sys.executable, [sys.executable, *sys.argv])


def main() -> None:
    if sys.version_info < (3, 9) or sys.implementation.name != "cpython":
        sys.exit("the Python host needs CPython 3.9 or later; name one with --python")
    restart_with_counted_allocator()
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, here)
    from lifetime_check._serve import serve

    sys.path[:] = [folder for folder in sys.path if folder != here]
    serve(sys.argv[1], sys.argv[2:])


if __name__ == "__main__":
    main()
