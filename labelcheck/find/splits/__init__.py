"""Split files: the lists that say which samples are for training, validation and test."""

from labelcheck.find.splits.assignment import apply_lists
from labelcheck.find.splits.split_files import SplitFile, found_lists, likely_lists, lists_of, named_lists

__all__ = ["SplitFile", "apply_lists", "found_lists", "likely_lists", "lists_of", "named_lists"]
