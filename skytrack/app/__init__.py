"""Joins the parts into the service that runs on the aircraft."""
