"""Pages that put each claim beside its evidence."""
