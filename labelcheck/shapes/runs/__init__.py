"""Run lengths in a CSV, as Kaggle's competitions give masks."""
