"""What a figure says: the part of the model shown, its words, and what a result picks out."""
