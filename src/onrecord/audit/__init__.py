"""The one judge of a test run, the one way to ask a model, and the witness's I/O."""
