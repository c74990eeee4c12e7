"""Punch's engine: references to what a change removed or renamed. No I/O.

It leaves alone records of the past (changelogs, migrations, archives), vendored and generated files, longer names
that hold the old one, names still defined elsewhere, common words not tied to the name, a term that stayed in more
places than it was replaced, and flags of other programs. It infers no types, and does not trace the members of a type
that is gone.
"""
