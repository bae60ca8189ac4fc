"""The words on a diagram's nodes and arrows, and the room that they need.

The room does not depend on what is picked out or left blank, so an exercise and its answer get the
same layout. A crowded figure moves words to its legend, by degrees of brevity:

0. Probabilities of 1, rewards of 0, the fields of records, a cost that all of many edges share,
   and a name too long for any figure.
1. Line styles or letters stand for actions, and a cost that most edges share is given once.
2. Numbers stand for long names of states, and each action's own cost is given once.
3. Edges have no labels.

A figure without a legend is written out in full, unless it comes to the last of these.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from graphplan.core.numbers import is_number
from graphplan.core.protocols import Action
from graphplan.display.diagram import Diagram, Link, is_implied
from graphplan.display.edges import Amount, ModelEdge
from graphplan.display.options import Options
from graphplan.display.scene.geometry import Rect
from graphplan.display.scene.shapes import RING, Entry
from graphplan.display.scene.text import (
    BLANK,
    abbreviations,
    key_of,
    one_notation,
    shared_fields,
    without_fields,
)
from graphplan.display.scene.theme import DASHES, NAME_SIZE, Line, half_size
from graphplan.text import name_of

UNLABELLED = 3
LONGEST_NAME = 80
FEW_EDGES = 12
"""Up to this many, a cost is written on every edge even if all share it."""
PADDING = 0.8
CHANCE_NODE = Rect.circle(0, 3.2)

Spelling = Callable[[str, Sequence[ModelEdge], str], str]
"""What to write for a number of some kind on some edges: the number, or a blank."""


class Wording:
    """The words of one diagram at one degree of brevity."""

    def __init__(
        self,
        diagram: Diagram,
        options: Options,
        brevity: int,
        *,
        noun: str,
        below: Sequence[Sequence[str]],
        is_line: bool,
        are_actions_evident: bool,
        keeps_amounts: bool,
    ):
        """`noun` is cost or reward. `below` has the lines that each state needs under its name."""
        if not options.legend and brevity < UNLABELLED:
            brevity, keeps_amounts = 0, True
        self.diagram, self._options, self.brevity, self.noun = diagram, options, brevity, noun
        self._excerpt, self._edges = diagram.excerpt, diagram.excerpt.edges
        self.theme, self._font, self._is_line = options.theme, options.theme.typeface, is_line
        self.has_fixed_page = options.is_bounded or options.theme.fill_page
        self._numbers = one_notation(n for e in self._edges for n in (e.probability, e.amount))
        self._keys: list[tuple[str, str]] = []
        self._fields = ""
        self._has_amounts = any(edge.amount != 0 for edge in self._edges)
        self.dashes: dict[Action, str] = {}
        """The line styles that stand for actions."""
        self.actions = {} if are_actions_evident or diagram.excerpt.is_chain else self._actions()
        """What labels call each action that needs a name."""
        self.names = list(map(self._name_lines, self._state_names()))
        self._usual = None if keeps_amounts else self._usual_amount()
        self._fixed = {} if keeps_amounts or self._usual is not None else self._fixed_amounts()
        self.boxes = self._boxes(below)
        self.rooms = [self._room(link) for link in diagram.links]

    @property
    def has_actions_in_nodes(self) -> bool:
        """Whether states name their actions, as shared or unlabelled arrows cannot."""
        is_mute = self._excerpt.is_mdp and self.brevity == UNLABELLED and any(self.actions.values())
        return self.diagram.is_bundled or self.diagram.has_only_outcomes or is_mute

    def action_text(self, action: Action) -> str:
        """An action's name, or the code that stands for it."""
        return self.actions.get(action) or name_of(action)

    def omits_amount(self, edge: ModelEdge) -> bool:
        """Whether an edge's label can do without its cost or reward."""
        is_plain = self._excerpt.is_chain and not self._has_amounts
        return is_plain or edge.amount == self._usual or edge.action in self._fixed

    def caption(self, link: Link) -> list[tuple[str, Sequence[ModelEdge]]]:
        """The lines of a link's label, each with the edges that it speaks of."""
        blanks = self._options.blanks
        return self._caption(
            link, lambda k, edges, text: BLANK if blanks(k).of_edges(edges) else text
        )

    def own_label(self, link: Link) -> str | None:
        """The label that the user or the model gives a link, in place of ours."""
        given = self._options.edge_labels.of_edges(link.edges + link.back)
        if given is None and all(edge.label is not None for edge in link.edges):
            given = "\n".join(dict.fromkeys(str(edge.label) for edge in link.edges))
        return None if link.kind == "action" else given

    @property
    def adjustments(self) -> tuple[dict[int, float], dict[int, float]]:
        """The user's bends and label positions by link, turned round if a link runs backwards."""
        bends, shares = {}, {}
        for k, link in enumerate(self.diagram.links):
            for edges, way in ((link.back, -1), (link.edges, 1)) if link.kind != "action" else ():
                if (bend := self._options.edge_bends.of_edges(edges)) is not None:
                    bends[k] = way * bend
                if (share := self._options.edge_label_positions.of_edges(edges)) is not None:
                    shares[k] = share if way > 0 else 1 - share
        return bends, shares

    @property
    def order_of_numbers(self) -> str:
        """What the legend says that the numbers in our own labels are, if that needs saying."""
        links = [link for link in self.diagram.links if self.own_label(link) is None]
        ours = [edge for link in links for edge in link.edges]
        has_amounts = not all(map(self.omits_amount, ours))
        has_dots = len(self.boxes) > len(self.names)
        is_random = has_dots or any(edge.chance < 1 for edge in ours)
        if self.brevity == UNLABELLED or not (has_amounts if self._excerpt.is_chain else is_random):
            return ""
        # An action that is a number could be taken for one of the other two.
        note = "edges: probability"
        if any(map(is_number, self.actions)) and not self.diagram.has_only_outcomes:
            note = (
                "to a dot: action; from it: probability"
                if has_dots
                else "edges: action, probability"
            )
        return f"{note}, {self.noun}" if has_amounts else note

    @property
    def entries(self) -> list[Entry]:
        """The legend of the line styles, the amounts and the codes."""
        entries = [Entry("edge labels left out")] if self.brevity == UNLABELLED else []
        if self._fields:
            entries.append(Entry(f"states: {self._fields}"))
        if self.diagram.leaves:
            entries.append(Entry("a tree for each state, with the next states as its leaves"))
        for action, dash in self.dashes.items():
            text = name_of(action)
            if action in self._fixed:
                text += f", {self.noun} {self._signed(self._fixed[action])}"
            entries.append(Entry(text, "arrow", dash=dash))
        unsaid = []
        is_certain = {self._numbers[edge.probability] == "1" for edge in self._edges}
        is_said = self._options.legend and not self._options.hides("probabilities")
        if is_said and is_certain == {True, False}:
            unsaid.append("probability 1")
        if self._usual is not None and (self._has_amounts or not self._excerpt.is_chain):
            usual = f"{self.noun} {self._signed(self._usual)}"
            if all(map(self.omits_amount, self._edges)):
                entries.append(Entry(f"every step has {usual}"))
            else:
                unsaid.append(usual)
        if unsaid and self.brevity < UNLABELLED:
            entries.append(Entry(f"{' and '.join(unsaid)} unless shown"))
        return entries + [Entry(f"{code} = {name}") for code, name in self._keys]

    def _actions(self) -> dict[Action, str]:
        diagram = self.diagram
        # One action that happens to bear its target's name, as an order of 3 may, is no rule.
        if all(map(is_implied, self._edges)):
            return {}
        named = (e for e in self._edges if not (isinstance(e.action, str) and is_implied(e)))
        uses = Counter(edge.action for edge in named)
        names = {action: name_of(action) for action, _ in uses.most_common()}
        longest = max(map(self._font.length, names.values()), default=0)
        if longest <= LONGEST_NAME:
            if not self.brevity or longest <= 2:
                return names
            is_alone = all(len(link.edges) == 1 or link.kind == "action" for link in diagram.links)
            if is_alone and len(names) <= 3 and not diagram.has_only_outcomes:
                self.dashes = dict(zip(names, DASHES, strict=False))
                return dict.fromkeys(names, "")
            if self.brevity == UNLABELLED or not (longest > 8 or diagram.is_bundled):
                return names
        codes = abbreviations(names)
        self._keys += [(code, names[action]) for action, code in codes.items()]
        return codes

    def _state_names(self) -> list[str]:
        states = self._excerpt.states
        counts, fields, texts = Counter(map(name_of, states)), shared_fields(states), []
        fields = fields if self._options.legend else ""
        for state, hints in self._excerpt.nodes.items():
            spelling = name_of if counts[name_of(state)] == 1 else key_of
            own = spelling(without_fields(state) if fields else state)
            given = self._options.node_labels.of_state(state)
            texts.append(str(hints.get("label", own)) if given is None else given)
            if fields and texts[-1] == own:
                self._fields = fields
        if max(map(self._font.length, texts)) <= (20 if self.brevity > 1 else LONGEST_NAME):
            return texts
        codes = [str(place) for place in range(1, len(texts) + 1)]
        self._keys += zip(codes, texts, strict=True)
        return codes

    def _name_lines(self, name: str) -> list[str]:
        """Lines that make a long name squarish. A short tuple reads best in one piece."""
        squarish = round(2.8 * self._font.length(name) ** 0.5)
        return self._font.wrap(name, max(20 if name.startswith("(") else 11, squarish))

    def _usual_amount(self) -> Amount | None:
        """The amount of all edges, or in an MDP, whose labels are longer, of most, or else 0."""
        is_mdp, count = self._excerpt.is_mdp, len(self._edges)
        is_clutter = bool(self.actions) and not is_mdp and count > FEW_EDGES
        counts = Counter(edge.amount for edge in self._edges if self.brevity or is_clutter)
        least = 0.6 * count if is_mdp else count
        has_zero = is_mdp and any(edge.amount == 0 for edge in self._edges)
        usual = (amount for amount, uses in counts.items() if uses >= least)
        return next(usual, 0 if has_zero else None)

    def _fixed_amounts(self) -> dict[Action, Amount]:
        """The amounts of the actions that have a line style, and cost the same everywhere."""
        amounts = defaultdict(set)
        for edge in self._edges if self.brevity > 1 else ():
            amounts[edge.action].add(edge.amount)
        return {
            action: amounts[action].pop() for action in self.dashes if len(amounts[action]) == 1
        }

    def _signed(self, amount: Amount) -> str:
        is_gain = self._excerpt.is_mdp and not isinstance(amount, str) and amount > 0
        return f"+{self._numbers[amount]}" if is_gain else self._numbers[amount]

    def _boxes(self, below: Sequence[Sequence[str]]) -> list[Rect]:
        """Equal circles if all names are short, and else a box to fit each."""
        text, action = self.theme.text, []
        if self.has_actions_in_nodes:
            action = [max((self.action_text(e.action) for e in self._edges), key=self._font.width)]
        texts = [
            [*(text(line, NAME_SIZE) for line in name), *map(text, [*lines, *action])]
            for name, lines in zip(self.names, below, strict=True)
        ]
        radius, most_below = max([10.5, *map(_radius, texts)]), max(map(len, below))
        is_tight = self._is_line and self.brevity and most_below
        if radius <= 16.5 + 3.5 * (most_below + len(action)) and not is_tight:
            boxes = [Rect.circle(0, radius)] * len(texts)
        else:
            halves = [half_size(lines) + (1.8 + 2j if is_tight else 5 + 3.5j) for lines in texts]
            boxes = [Rect(0, complex(max(h.real, 10), h.imag), 7) for h in halves]
        ends = (hints["end"] for hints in self._excerpt.nodes.values())
        boxes = [box.grown(RING) if end else box for box, end in zip(boxes, ends, strict=True)]
        boxes += [CHANCE_NODE] * (len(self.diagram.vertices) - len(boxes))
        for leaf, place in self.diagram.leaves.items():
            boxes[leaf] = Rect(0, half_size(list(map(text, self.names[place]))) + 4.5 + 1.5j, 6)
        return boxes

    def _room(self, link: Link) -> complex:
        """Half the size of a link's label, with or without blanks, and 0 if it has none."""
        lines = self._caption(link, lambda _, __, text: max(text, BLANK, key=self._font.width))
        return half_size([self.theme.text(text) for text, _ in lines]) + PADDING if lines else 0

    def _caption(self, link: Link, spell: Spelling) -> list[tuple[str, Sequence[ModelEdge]]]:
        if (given := self.own_label(link)) is not None:
            return [(line, link.edges) for line in self._font.wrap(given, 30) if given]
        if self.brevity == UNLABELLED:
            return []
        if link.kind == "action":
            return [(text, link.edges) for text in self._action_lines(link.edges[:1]) if text]
        groups: dict[tuple[str, Amount], list[ModelEdge]] = defaultdict(list)
        for edge in sorted(link.edges, key=lambda edge: -edge.chance):
            groups[self._numbers[edge.probability], edge.amount].append(edge)
        # A reward that a whole bundle shares is given once, at the end.
        is_shared = len(groups) > 1 and len({amount for _, amount in groups}) == 1
        is_spelt_out = not self._options.legend and (
            link.kind == "outcome" or self._excerpt.is_chain
        )
        lines: list[tuple[str, Sequence[ModelEdge]]] = []
        for (probability, _), edges in groups.items():
            has_chance = is_spelt_out or probability != "1"
            chance = spell("probabilities", edges, probability) if has_chance else ""
            amount = "" if is_shared else self._amount(edges + link.back, spell)
            words = self._action_lines(edges if link.kind == "direct" else [])
            if len(groups) > 1 and is_number(edges[0].action) and words[0] and not self.brevity:
                words[0] = f"action {words[0]}"  # Stacked numbers would read as a table.
            numbers = ", ".join(filter(None, [chance, amount]))
            # Only a name that has the label to itself can stand over its numbers and not mislead.
            is_long = self._is_line or self._font.length(words[-1]) > (7 if has_chance else 13)
            is_stacked = is_long and len(groups) == 1 and not is_number(edges[0].action)
            if words[-1] and numbers and not is_stacked:
                words[-1], numbers = f"{words[-1]}: {numbers}", ""
            lines += [(text, edges) for text in [*words, numbers] if text]
        if is_shared and (amount := self._amount(link.edges, spell)):
            lines.append((f"{self.noun} {amount}", link.edges))
        return lines

    def _action_lines(self, edges: Sequence[ModelEdge]) -> list[str]:
        if self.diagram.has_only_outcomes:
            return [""]
        names = list(filter(None, (self.actions.get(edge.action) for edge in edges)))
        comma = "," if max(map(len, names), default=0) == 1 else ", "
        return self._font.wrap(comma.join(names), 16)

    def _amount(self, edges: list[ModelEdge], spell: Spelling) -> str:
        if not self._options.has_costs or self.omits_amount(edges[0]):
            return ""
        return spell("costs", edges, self._signed(edges[0].amount))


def _radius(lines: Sequence[Line]) -> float:
    """The radius of a circle around stacked lines, each of which is as wide as its own text."""
    top, radius = half_size(lines).imag, 0.0
    for line in lines:
        half = half_size([line])
        radius = max(radius, abs(complex(half.real, abs(top - half.imag) + 0.8 * half.imag)))
        top -= 2 * half.imag
    return radius + 2
