"""Operations, entries and the rules for changing them. Pure: no I/O and no clock."""
