"""The pre-commit hook: the same pipeline, on just the samples that a commit touches."""
