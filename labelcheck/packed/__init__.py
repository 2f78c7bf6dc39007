"""Data as it is delivered. `files/packs/` reads the bytes. This folder knows shards and tables as samples."""
