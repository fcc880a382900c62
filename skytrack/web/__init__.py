"""The operator's console: a page for a phone or laptop, and the server behind it."""
