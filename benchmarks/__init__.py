"""Measurements for the docs. They need a trained pipeline and a quiet machine."""
