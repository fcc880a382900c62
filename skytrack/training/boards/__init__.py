"""Models for accelerators. The scripts in `recipes` run in their makers' own environments."""
