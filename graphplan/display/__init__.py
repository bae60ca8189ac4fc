"""Tables and figures.

A figure goes from the model to an excerpt (`views`), a diagram, an arrangement (`arranging`), and a
scene of plain geometry, which `painter`, `tikz` or `dot` renders. `staging` runs these steps.
"""

from graphplan.display.animation import Animation, animate
from graphplan.display.convergence import draw_convergence
from graphplan.display.drawing import draw, draw_grid, find_layout
from graphplan.display.layouts import Layout
from graphplan.display.panels import draw_side_by_side, draw_steps
from graphplan.display.saving import save_figure
from graphplan.display.tables import table

__all__ = [
    "Animation",
    "Layout",
    "animate",
    "draw",
    "draw_convergence",
    "draw_grid",
    "draw_side_by_side",
    "draw_steps",
    "find_layout",
    "save_figure",
    "table",
]
