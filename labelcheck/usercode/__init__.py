"""Code that the user names by a flag: a Dataset, or a reader of labels."""
