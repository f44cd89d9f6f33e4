"""Writes a finding as a script. See docs/reference.md#scripts-for-a-bug-report."""
