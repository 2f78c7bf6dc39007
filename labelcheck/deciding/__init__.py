"""`labelcheck review`: store what people decide, from the command line or from the page that it serves."""
