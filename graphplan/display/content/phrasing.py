"""The words on a diagram's nodes and arrows, and the room that they need.

The room does not depend on what is picked out or left blank, so an exercise and its answer get the
same layout.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

from graphplan.display.content.diagram import Diagram, Link, is_implied
from graphplan.display.content.options import Chosen, Wishes
from graphplan.display.content.steps import Step
from graphplan.display.scene.geometry import Box
from graphplan.display.scene.shapes import RING, Line, half_size
from graphplan.display.scene.style import DASHES, LABEL_SIZE, NAME_SIZE
from graphplan.display.scene.wording import BLANK, amount_text, key_of, name_of, text_width, wrapped
from graphplan.model.packed import PackedMDP
from graphplan.problems.grids import COMPASS
from graphplan.problems.gridworld import STEPS

DIRECTIONS = {
    name.lower(): complex(right, -down)
    for name, (down, right) in (COMPASS | STEPS).items()
} | {"north": 1j, "south": -1j, "east": 1, "west": -1, "ne": 1 + 1j, "nw": -1 + 1j}  # fmt: skip
DIRECTIONS |= {"se": 1 - 1j, "sw": -1 - 1j}
"""The actions whose names say which way they go on a grid."""
LONGEST_NAME = 80
"""A name with more characters always goes to the legend."""
CHANCE_NODE = Box(0, 3.2 + 3.2j, 3.2)

Spelling = Callable[[Chosen, Sequence[Step], str], str]


@dataclass
class Phrasing:
    """The words of one diagram, at one level of brevity, for one kind of layout."""

    diagram: Diagram
    wishes: Wishes
    kind: str
    brevity: int
    has_costs: bool
    values: Sequence[str] = ()
    """The texts that a state must have room for under its name."""
    evident: bool = False
    """Whether every action can be read off its arrow's direction."""
    dashes: dict[Any, str] = field(default_factory=dict, init=False)
    """The line styles that stand for actions."""
    keys: list[tuple[str, str]] = field(default_factory=list, init=False)
    """The short codes that stand for long names, with those names."""
    uniform_cost: float | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        steps, packed = self.diagram.excerpt.steps, self.diagram.packed
        self.is_mdp = isinstance(packed, PackedMDP)
        # One action that happens to bear its target's name, as an order of 3 may, is no rule.
        all_implied = all(is_implied(step, packed) for step in steps)
        self._named = Counter(
            step.action
            for step in steps
            if not (self.evident or all_implied)
            and not (isinstance(step.action, str) and is_implied(step, packed))
        )
        self._actions = self._name_actions()
        self.names = self._name_states()
        amounts = {step.amount for step in steps}
        is_exercise = self.wishes.hides("costs")
        if self.brevity and self.has_costs and len(amounts) == 1 and not is_exercise:
            self.uniform_cost = amounts.pop()
        self.boxes = self._boxes()
        self.rooms = [self._room(link) for link in self.diagram.links]

    @property
    def names_actions(self) -> bool:
        """Whether labels name any actions."""
        return any(self._actions.values())

    @property
    def shows_amounts(self) -> bool:
        """Whether labels give costs or rewards."""
        return self.has_costs and self.uniform_cost is None

    def action_text(self, action: Any) -> str:
        """An action's name, or the code that stands for it."""
        return self._actions.get(action) or name_of(action)

    def _name_actions(self) -> dict[Any, str]:
        names = {action: name_of(action) for action, _ in self._named.most_common()}
        is_alone = all(len(k.steps) == 1 or k.kind == "action" for k in self.diagram.links)
        if (
            self.brevity
            and is_alone
            and len(names) <= 3
            and any(len(n) > 2 for n in names.values())
        ):
            self.dashes = dict(zip(names, DASHES, strict=False))
            return dict.fromkeys(names, "")
        if max(map(len, names.values()), default=0) > (8 if self.brevity else LONGEST_NAME):
            for place, action in enumerate(sorted(names, key=names.__getitem__)):
                turn, letter = divmod(place, 26)
                self.keys.append((f"{ascii_uppercase[letter]}{turn or ''}", names[action]))
                names[action] = self.keys[-1][0]
        return names

    def _name_states(self) -> list[list[str]]:
        packed, numbers = self.diagram.packed, self.diagram.excerpt.states
        counts = Counter(name_of(packed.states[number]) for number in numbers)
        texts = []
        for number in numbers:
            state, given = packed.states[number], self.wishes.node_labels.of_state(number)
            own = name_of(state) if counts[name_of(state)] == 1 else key_of(state)
            hinted = packed.scenery.hints.get(number, {}).get("label", own)
            texts.append(str(hinted) if given is None else given)
        if max(map(len, texts), default=0) > (20 if self.brevity > 1 else LONGEST_NAME):
            self.keys += [(str(place), text) for place, text in enumerate(texts, 1)]
            texts = [str(place) for place in range(1, len(texts) + 1)]
        return [wrapped(text, max(11, round(2.8 * len(text) ** 0.5))) for text in texts]

    def _boxes(self) -> list[Box]:
        """Equal circles if all names are short, and else a box to fit each."""
        below = [Line(max(self.values, key=_width))] if self.values else []
        if self.values and self.diagram.is_bundled:
            below.append(Line(max(map(self.action_text, self._named), key=_width, default="")))
        texts = [[Line(text, NAME_SIZE) for text in name] + below for name in self.names]
        radius = max([10.5, *map(_radius, texts)])
        is_tight = self.kind == "line" and self.brevity and self.values
        if radius <= 16.5 + 3.5 * len(below) and not is_tight:
            boxes = [Box(0, radius * (1 + 1j), radius)] * len(texts)
        else:
            halves = [half_size(text) + (2 + 2j if is_tight else 5 + 3.5j) for text in texts]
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
        given = None if link.kind == "action" else self.wishes.edge_labels
        if given and (text := given.of_steps(link.steps + link.back)) is not None:
            return [(line, link.steps) for line in wrapped(text, 30) if text]
        groups: dict[tuple[float, float], list[Step]] = defaultdict(list)
        for step in link.steps[:1] if link.kind == "action" else link.steps:
            groups[step.probability, step.amount].append(step)
        lines: list[tuple[str, Sequence[Step]]] = []
        # A reward that a whole bundle shares is given once, at the end.
        is_shared = self.is_mdp and len(groups) > 1 and len({key[1] for key in groups}) == 1
        for steps in sorted(groups.values(), key=lambda steps: -steps[0].probability):
            named = [] if link.kind == "outcome" else [self._actions.get(s.action) for s in steps]
            names = list(filter(None, named))
            words = wrapped(("," if max(map(len, names), default=0) == 1 else ", ").join(names), 16)
            parts = [self._chance(link, steps, spell, always=is_shared)]
            parts.append("" if is_shared else self._amount(link, steps, spell))
            numbers = "" if link.kind == "action" else ", ".join(filter(None, parts))
            if self.kind == "line" or len(words[-1] + numbers) > 16 or not (words[-1] and numbers):
                words.append(numbers)
            else:
                words[-1] += f": {numbers}"
            lines += [(text, steps) for text in words if text]
        if is_shared and self.shows_amounts:
            lines.append((f"reward {self._amount(link, link.steps, spell)}", link.steps))
        return lines

    def _chance(self, link: Link, steps: list[Step], spell: Spelling, always: bool) -> str:
        if not (always or link.kind == "outcome" or steps[0].probability < 1):
            return ""
        return spell(self.wishes.blank_probabilities, steps, amount_text(steps[0].probability))

    def _amount(self, link: Link, steps: list[Step], spell: Spelling) -> str:
        if not self.shows_amounts:
            return ""
        text = "+" * (self.is_mdp and steps[0].amount > 0) + amount_text(steps[0].amount)
        return spell(self.wishes.blank_costs, steps + link.back, text)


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
