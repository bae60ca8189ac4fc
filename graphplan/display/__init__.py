"""Tables and figures.

One of the `builders` lays a problem out once, as one of the `graphs`, a `heatmap` or an `axis`, and
turns the highlights of each result into a `scene` of plain geometry. So do the `trees`. `render`
turns a scene into matplotlib artists, TikZ or DOT. The results of studies are `charts`.
"""

from graphplan.display.charts import draw_convergence
from graphplan.display.drawing import (
    animate,
    draw,
    draw_grid,
    draw_side_by_side,
    draw_steps,
    draw_tree,
    find_layout,
)
from graphplan.display.layout.saved import Layout
from graphplan.display.saving import Animation, save_figure
from graphplan.display.scene.theme import Theme
from graphplan.display.tables import TableText, table

__all__ = [
    "Animation",
    "Layout",
    "TableText",
    "Theme",
    "animate",
    "draw",
    "draw_convergence",
    "draw_grid",
    "draw_side_by_side",
    "draw_steps",
    "draw_tree",
    "find_layout",
    "save_figure",
    "table",
]
