"""Paint labels, photos and damaged files, in workers."""
