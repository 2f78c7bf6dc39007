"""Split files: the lists that say which samples are for training, validation and test."""
