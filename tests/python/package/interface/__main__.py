"""Records the interface. A part is left as it was if a break in it has no upgrade step."""

import sys

from . import (
    FINDERS,
    Difference,
    compare,
    complain,
    find_unexplained,
    load,
    read_upgrade_steps,
    store,
)

complaints = []
for part, find in FINDERS.items():
    present = find()
    breaks, additions = compare(load(part), present)
    if unexplained := find_unexplained(breaks, read_upgrade_steps()):
        complaints.append(complain(part, Difference(unexplained, [])))
    else:
        store(part, present)
        print(f"{part}: {len(present)} lines, {len(additions)} new, {len(breaks)} changed or gone")
sys.exit("\n".join(complaints) or None)
