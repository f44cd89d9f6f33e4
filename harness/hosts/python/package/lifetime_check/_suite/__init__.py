"""The process in which `pytest --lifetimes` repeats tests under the meters."""
