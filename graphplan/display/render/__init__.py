"""Scenes as matplotlib artists, TikZ or DOT."""
