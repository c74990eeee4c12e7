"""A box's private copy of a project, and the way back from it."""
