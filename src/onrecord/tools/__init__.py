"""Each operation once, as its caller. Every front goes through these."""
