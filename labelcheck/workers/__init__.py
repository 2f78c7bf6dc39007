"""The processes that run jobs: a local pool, or a Dask cluster."""
