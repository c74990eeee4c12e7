"""Diffs, file roles, syntax and manifests. No I/O."""
