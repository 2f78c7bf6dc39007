"""`--deep`: whether labels fit their images, and near copies. Start reading in `passes.py`."""
