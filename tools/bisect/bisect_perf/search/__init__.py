"""Statistics and the search for steps. Pure: no I/O, no clock."""
