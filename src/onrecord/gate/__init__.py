"""Turn in, claims out. No I/O and no model."""
