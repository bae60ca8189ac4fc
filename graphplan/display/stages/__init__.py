"""A model laid out once, on which each result becomes a scene."""
