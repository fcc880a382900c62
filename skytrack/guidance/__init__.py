"""From sightings to a wished motion. No clock, socket or file."""
