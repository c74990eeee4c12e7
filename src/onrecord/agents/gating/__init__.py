"""The gate between an agent program and its model, so that a struck sentence never reaches the program.

A response streams through until text begins, and the rest is held. If a call follows, the text was a remark on the
way and is let go. If none does, it is a draft, and the program gets whatever the gate makes of it.
"""
