"""Answers the command's questions about an interpreter, without importing any package."""

import importlib.util
import os
import runpy
import sys

if __name__ == "__main__":
    if sys.argv[1] == "package":
        spec = importlib.util.find_spec(sys.argv[2])
        if spec is None or not spec.submodule_search_locations:
            sys.exit(1)
        print(next(iter(spec.submodule_search_locations)))
    elif sys.argv[1] == "executable":
        print(sys.executable)
    else:
        print(runpy.run_path(os.path.join(os.path.dirname(__file__), "worker.py"))["ALLOCATOR"])
