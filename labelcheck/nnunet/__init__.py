"""nnU-Net datasets: their description, their cases, and the source that joins the two."""
