"""A box for a commit, with what the project's environment gives it."""
