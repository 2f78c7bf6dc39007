"""The 3D boxes of info pickles, as MMDetection3D writes them."""
