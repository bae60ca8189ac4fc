"""Where things go: nodes first, then edges around them, then labels beside those."""
