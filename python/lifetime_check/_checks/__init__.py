"""A checks file: its checks, their examples, and the starter that `init` writes."""
