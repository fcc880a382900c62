"""From frames and detections to a Scene. No clock, socket or file."""
