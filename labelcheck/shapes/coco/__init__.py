"""COCO JSON: one file lists many images, and their polygons, run-length masks and boxes."""
