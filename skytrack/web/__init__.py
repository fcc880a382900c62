"""The operator's station: a page for a phone or laptop, and the server behind it."""
