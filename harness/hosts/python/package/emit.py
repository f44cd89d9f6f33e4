"""Prints the script for `replay --emit`, or one line that says why there is none.

It runs in the target's interpreter, from CPython 3.9 on. tools/cli/emit.cpp gives the options.
"""

import os
import sys


def main() -> None:
    # The command reads both streams as the script, and libraries write to either.
    answer = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)

    here = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, here)
    from lifetime_check._bridge import describe_exception
    from lifetime_check._emit.finding import Inexpressible, read_finding
    from lifetime_check._emit.trial import failing_script

    sys.path[:] = [folder for folder in sys.path if folder != here]
    options = sys.argv[1:]
    # Some libraries parse the command line as they load.
    del sys.argv[1:]
    try:
        status, text = 0, failing_script(read_finding(options))
    except Inexpressible as reason:
        status, text = 1, f"{reason}; share the replay command instead\n"
    except BaseException as error:
        status, text = 1, f"writing it raised {describe_exception(error)}\n"
    answer.write(text)
    answer.flush()
    # A faulty library need not survive the interpreter's shutdown.
    os._exit(status)


if __name__ == "__main__":
    main()
