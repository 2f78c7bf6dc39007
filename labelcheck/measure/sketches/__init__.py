"""The part of `--deep` that works on pixels. Only workers import it."""
