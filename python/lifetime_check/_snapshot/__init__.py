"""The Python half of the snapshot, for a worker and for the pytest plugin."""
