"""Jobs on the ledger: run, accept, chat, loop, scribe, team, doctor and demo."""
