"""Exercises and exams: make them, set them on a paper with its key, and mark the answers."""

from graphplan.exam.answers import Verdict
from graphplan.exam.blocks import Markup
from graphplan.exam.checking import check
from graphplan.exam.marking import mark
from graphplan.exam.marks import Marks
from graphplan.exam.paper import Paper, Worksheet, worksheet
from graphplan.exam.random_exercises import random_exercise
from graphplan.exam.setting import Question

__all__ = [
    "Marks",
    "Markup",
    "Paper",
    "Question",
    "Verdict",
    "Worksheet",
    "check",
    "mark",
    "random_exercise",
    "worksheet",
]
