"""From records to numbers, with no I/O."""
