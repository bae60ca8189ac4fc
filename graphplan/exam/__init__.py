"""Exercises and exams: make them, set them on a sheet with its key, and mark the answers."""

from graphplan.exam.answers import Verdict
from graphplan.exam.marking import Marks, check, mark
from graphplan.exam.random_exercises import random_exercise
from graphplan.exam.worksheet import Worksheet, worksheet

__all__ = [
    "Marks",
    "Verdict",
    "Worksheet",
    "check",
    "mark",
    "random_exercise",
    "worksheet",
]
