"""Find the one cause behind many findings, and the flags that cure it."""
