"""A pack is a file that holds files: a zip, a tar or a Parquet file. It is read as a folder, and never unpacked."""
