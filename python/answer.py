"""Prints a file that only the target's interpreter can write, or one line that says why not.

    answer.py emit OPTION...   the script for `replay --emit`; tools/cli/emit.cpp gives the options
    answer.py init MODULE      a starter checks file
    answer.py try SIGHT FOLDER START   the whole of a script that a twin has begun

It runs from CPython 3.9 on.
"""

import os
import sys


def emit(options: list[str]) -> tuple[int, str]:
    from lifetime_check._emit.finding import Inexpressible, read_finding
    from lifetime_check._emit.trial import failing_script
    from lifetime_check._errors import describe_exception

    try:
        return 0, failing_script(read_finding(options))
    except Inexpressible as reason:
        return 1, f"{reason}; share the replay command instead\n"
    except BaseException as error:
        return 1, f"writing it raised {describe_exception(error)}\n"


def init(options: list[str]) -> tuple[int, str]:
    from lifetime_check._checks.starter import starter_for
    from lifetime_check._errors import explain_import

    try:
        return 0, starter_for(options[0])
    except BaseException as error:
        return 1, explain_import(error) + "\n"


def try_script(options: list[str]) -> tuple[int, str]:
    from lifetime_check._script_trial import script_that_shows

    script = script_that_shows(*options)
    return (0, script) if script else (1, "it does not show the fault\n")


def main() -> None:
    # The command reads both streams as the answer, and libraries write to either.
    answer = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)

    here = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, here)
    __import__("lifetime_check")
    sys.path[:] = [folder for folder in sys.path if folder != here]
    question, *options = sys.argv[1:]
    # Some libraries parse the command line as they load.
    del sys.argv[1:]
    status, text = {"emit": emit, "init": init, "try": try_script}[question](options)
    answer.write(text)
    answer.flush()
    # A faulty library need not survive the interpreter's shutdown.
    os._exit(status)


if __name__ == "__main__":
    main()
