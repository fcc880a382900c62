"""What the aircraft knows of its surroundings: the subject, bystanders and the ground."""
