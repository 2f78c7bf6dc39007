"""The HTML page. Start reading in `html.py`."""
