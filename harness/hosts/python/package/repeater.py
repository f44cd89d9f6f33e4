"""The entry point of the process that repeats tests: repeater.py ENGINE SOCKET.

The pytest plugin starts it under the heap counter, and sends its settings as the first line.
"""

import json
import os
import socket
import sys


def main() -> None:
    engine, number = sys.argv[1:]
    os.set_inheritable(int(number), False)
    channel = socket.socket(fileno=int(number)).makefile("rw", encoding="utf-8")
    settings = json.loads(channel.readline())
    # The programs that tests start are not metered.
    os.environ.clear()
    os.environ.update(settings["environment"])
    sys.path[:] = [os.path.dirname(os.path.realpath(__file__)), *settings["path"]]
    import pytest

    from lifetime_check._suite.meters import Meters
    from lifetime_check._suite.repeater import Repeater

    del sys.path[0]
    sys.argv[:] = settings["argv"]
    repeater = Repeater(Meters(engine), channel, settings["options"])
    sys.exit(pytest.main(settings["arguments"], plugins=[repeater, *settings["plugins"]]))


if __name__ == "__main__":
    main()
