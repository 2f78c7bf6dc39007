"""`labelcheck audit`: rank the labels that are valid, and most likely wrong."""
