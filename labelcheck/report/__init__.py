"""Stage 4: a report in, text out."""
