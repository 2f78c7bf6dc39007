"""Labels that are polygons and boxes. `protocol` says what a format is, and `table` lists the formats."""
