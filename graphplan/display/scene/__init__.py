"""Plain geometry, colours and text, which know nothing of models or of renderers."""
