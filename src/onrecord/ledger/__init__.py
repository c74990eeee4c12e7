"""Fossil as a sealed, append-only medium."""
