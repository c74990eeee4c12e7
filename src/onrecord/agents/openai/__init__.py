"""An agent loop of our own, for any OpenAI-compatible endpoint."""
