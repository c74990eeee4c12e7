"""Checks that need no ledger: check, witness, guard, inspect, punch and devil."""
