"""Messages, authority, restrictions, and what a node does on each message."""
