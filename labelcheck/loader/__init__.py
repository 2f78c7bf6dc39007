"""Check what the user's own Dataset returns. Start reading in `checking.py`. Nothing here imports torch."""
