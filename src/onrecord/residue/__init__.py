"""Punch's engine: references to what a change removed or renamed. No I/O."""
