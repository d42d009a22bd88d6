"""The figures of the notes, as data: what each shows, over what range, and its curves."""
