"""`guard`: check a loss's arguments before its kernel does. Only this folder imports PyTorch."""
