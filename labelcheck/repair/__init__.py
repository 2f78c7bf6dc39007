"""Acting on a scan: moving samples out and back, filtering split files, and writing a repaired copy."""
