"""The rules that every kind of dataset shares, by subject."""
