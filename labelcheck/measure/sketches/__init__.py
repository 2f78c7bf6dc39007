"""The small pictures that `--deep` adds to the facts of a file. Only workers import it."""
