"""The sandbox, its proxy, and the private copy of a project."""
