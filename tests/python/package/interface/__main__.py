"""Records additions to the interface. A part that has a break is left as it was."""

import sys

from . import FINDERS, compare, complain, load, store

complaints = []
for part, find in FINDERS.items():
    present = find()
    difference = compare(load(part), present)
    if difference.breaks:
        complaints.append(complain(part, difference))
    else:
        store(part, present)
        print(f"{part}: {len(present)} lines, {len(difference.additions)} of them new")
sys.exit("\n".join(complaints) or None)
