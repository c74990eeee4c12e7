"""One module per agent: start it, read its events and its logs."""
