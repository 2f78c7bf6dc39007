"""Check what the user's own Dataset returns. Start reading in `checking.py`. Only `guard/` imports torch."""
