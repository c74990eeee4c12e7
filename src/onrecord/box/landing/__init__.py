"""Bringing a run's changes into the user's files or onto a branch. Needs only git.

`merge` combines trees, `plan` turns the result into steps on files, and `transaction` takes those steps, all or none.
`history` does for a branch what `plan` does for files.
"""
