"""The words on a diagram's nodes and arrows, and the room that they need.

The room does not depend on what is picked out or left blank, so an exercise and its answer get the
same layout.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from graphplan.display.content.diagram import Diagram, Link
from graphplan.display.content.options import Chosen, Wishes
from graphplan.display.content.shorthand import UNLABELLED, Shorthand
from graphplan.display.content.steps import Step
from graphplan.display.scene.geometry import Box
from graphplan.display.scene.shapes import RING, Line, half_size
from graphplan.display.scene.style import LABEL_SIZE, NAME_SIZE
from graphplan.display.scene.wording import BLANK, amount_text, text_width, wrapped

CHANCE_NODE = Box.circle(0, 3.2)

Spelling = Callable[[Chosen, Sequence[Step], str], str]


class Phrasing:
    """The words of one diagram in one shorthand."""

    def __init__(
        self,
        diagram: Diagram,
        wishes: Wishes,
        shorthand: Shorthand,
        is_line: bool,
        values: Sequence[str],
    ):
        """`values` are the texts that a state must have room for under its name."""
        self.diagram, self._wishes, self.shorthand = diagram, wishes, shorthand
        self.values, self._is_line, self.brevity = values, is_line, shorthand.brevity
        self.names = list(map(_name_lines, shorthand.states))
        self.boxes = self._boxes()
        self.rooms = [self._room(link) for link in diagram.links]

    def _boxes(self) -> list[Box]:
        """Equal circles if all names are short, and else a box to fit each."""
        below = [Line(max(self.values, key=_width))] if self.values else []
        if self.shorthand.has_actions_in_nodes:
            actions = (self.shorthand.action_text(s.action) for s in self.diagram.excerpt.steps)
            below.append(Line(max(actions, key=_width)))
        texts = [[Line(text, NAME_SIZE) for text in name] + below for name in self.names]
        radius = max([10.5, *map(_radius, texts)])
        is_tight = self._is_line and self.brevity and self.values
        if radius <= 16.5 + 3.5 * len(below) and not is_tight:
            boxes = [Box.circle(0, radius)] * len(texts)
        else:
            halves = [half_size(text) + (1.8 + 2j if is_tight else 5 + 3.5j) for text in texts]
            boxes = [Box(0, complex(max(h.real, 10), h.imag), 7) for h in halves]
        is_end = self.diagram.packed.is_end[self.diagram.excerpt.states]
        boxes = [box.grown(RING) if end else box for box, end in zip(boxes, is_end, strict=True)]
        return boxes + [CHANCE_NODE] * (len(self.diagram.vertices) - len(boxes))

    def _room(self, link: Link) -> complex:
        """Half the size of a link's label, with or without blanks, and 0 if it has none."""
        lines = self._caption(link, lambda _, __, text: max(text, BLANK, key=_width))
        return half_size([Line(text) for text, _ in lines]) + 0.8 if lines else 0

    def caption(self, link: Link) -> list[tuple[str, Sequence[Step]]]:
        """The lines of a link's label, each with the edges that it speaks of."""
        return self._caption(link, lambda blank, on, text: BLANK if blank.of_steps(on) else text)

    def _caption(self, link: Link, spell: Spelling) -> list[tuple[str, Sequence[Step]]]:
        given = None if link.kind == "action" else self._wishes.edge_labels
        if given and (text := given.of_steps(link.steps + link.back)) is not None:
            return [(line, link.steps) for line in wrapped(text, 30) if text]
        if self.brevity == UNLABELLED:
            return []
        if link.kind == "action":
            return [(text, link.steps) for text in self._action_lines(link.steps[:1]) if text]
        groups: dict[tuple[str, float], list[Step]] = defaultdict(list)
        for step in sorted(link.steps, key=lambda step: -step.probability):
            groups[amount_text(step.probability), step.amount].append(step)
        # A reward that a whole bundle shares is given once, at the end.
        is_shared = len(groups) > 1 and len({amount for _, amount in groups}) == 1
        lines: list[tuple[str, Sequence[Step]]] = []
        for steps in groups.values():
            has_chance = is_shared or link.kind == "outcome" or steps[0].probability < 1
            chance = spell(
                self._wishes.blank_probabilities, steps, amount_text(steps[0].probability)
            )
            amount = self._amount(steps + link.back, spell)
            numbers = ", ".join(filter(None, [chance * has_chance, amount * (not is_shared)]))
            words = self._action_lines(steps if link.kind == "direct" else [])
            lines += [(text, steps) for text in self._joined(words, numbers, has_chance) if text]
        if is_shared and (amount := self._amount(link.steps, spell)):
            lines.append((f"{self.shorthand.noun} {amount}", link.steps))
        return lines

    def _action_lines(self, steps: Sequence[Step]) -> list[str]:
        if self.diagram.has_actions_in_nodes and not self.diagram.is_bundled:
            return [""]
        names = list(filter(None, (self.shorthand.actions.get(step.action) for step in steps)))
        return wrapped(("," if max(map(len, names), default=0) == 1 else ", ").join(names), 16)

    def _joined(self, words: list[str], numbers: str, has_chance: bool) -> list[str]:
        """The numbers go after short words, and else below them, whether or not they are blank."""
        if (
            self._is_line
            or len(words[-1]) > (7 if has_chance else 13)
            or not (words[-1] and numbers)
        ):
            return [*words, numbers]
        return [*words[:-1], f"{words[-1]}: {numbers}"]

    def _amount(self, steps: list[Step], spell: Spelling) -> str:
        if not self._wishes.has_costs or self.shorthand.gives_amount(steps[0]):
            return ""
        return spell(self._wishes.blank_costs, steps, self.shorthand.amount_text(steps[0].amount))


def _name_lines(name: str) -> list[str]:
    """Lines that make a long name squarish. A short tuple reads best in one piece."""
    return wrapped(name, max(20 if name.startswith("(") else 11, round(2.8 * len(name) ** 0.5)))


def _width(text: str) -> float:
    return text_width(text, LABEL_SIZE)


def _radius(lines: Sequence[Line]) -> float:
    """The radius of a circle around stacked lines, each of which is as wide as its own text."""
    top, radius = half_size(lines).imag, 0.0
    for line in lines:
        half = half_size([line])
        radius = max(radius, abs(complex(half.real, abs(top - half.imag) + 0.8 * half.imag)))
        top -= 2 * half.imag
    return radius + 2
