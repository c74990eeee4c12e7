"""The user's words and two trees in, findings out. No I/O."""
