"""What people have decided about samples. It lives in a file with the dataset, and holds by the samples' content."""
