"""Makes models. The only importer of torch."""
