"""What the gate knows of languages. Tables only: the rules are elsewhere."""
