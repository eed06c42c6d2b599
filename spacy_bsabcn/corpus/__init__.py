"""Fetching, reading and writing labelled text."""
