"""Ways to share work out: threads, and a Dask cluster."""
