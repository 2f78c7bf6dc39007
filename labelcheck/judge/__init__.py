"""Stage 3: from facts and settings to findings and their causes. No I/O and no pixels."""
