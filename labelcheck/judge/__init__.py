"""Stage 3: run the rules on facts and settings. No I/O and no pixels."""
