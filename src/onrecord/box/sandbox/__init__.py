"""The bubblewrap sandbox: what a box sees, and the processes in it."""
