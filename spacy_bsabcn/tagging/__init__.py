"""Tagging files: reading texts, writing results, and resuming."""
