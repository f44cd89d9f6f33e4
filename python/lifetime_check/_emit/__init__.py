"""Writes a finding as a script that needs only its library. See docs/reproductions.md."""
