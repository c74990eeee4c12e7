"""Jobs built from the parts below: run, chat, loop, guard, scribe, punch, inspect, devil, battery."""
