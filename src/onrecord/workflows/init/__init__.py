"""`init`: propose a project's environment, and try the tests in it."""
