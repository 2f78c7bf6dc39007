"""YOLO text: a file for each image, and a row for each object. The limits are those of Ultralytics."""
