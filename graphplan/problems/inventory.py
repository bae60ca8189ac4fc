"""Inventory control: how much to order each day, when the demand is random."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from graphplan.core.protocols import Outcomes
from graphplan.core.states import check_size
from graphplan.core.validation import check_finite, check_integer


@dataclass(frozen=True)
class InventoryMDP:
    """A shop whose state is its stock, and whose action is the number of items that it orders.

    The order arrives at once and must fit in `capacity`. Then every demand from 0 to `max_demand`
    is equally likely, and what is not in stock is not sold. The reward is the day's expected
    profit: sales, less the items ordered, their delivery, and holding what is left overnight.
    The shop never closes, so solve it with a discount.

    >>> InventoryMDP(max_demand=3).outcomes_from_state_and_action(1, 1)
    {0: (0.5, 1.25), 1: (0.25, 1.25), 2: (0.25, 1.25)}
    """

    capacity: int = 10
    max_order: int = 5
    max_demand: int = 4
    price: float = 8.0
    item_cost: float = 3.0
    delivery_cost: float = 5.0
    holding_cost: float = 1.0
    starting: ClassVar[int] = 0

    def __post_init__(self) -> None:
        for name in ("capacity", "max_order", "max_demand"):
            check_integer(name, getattr(self, name), 0)
        check_finite(price=self.price, item_cost=self.item_cost)
        check_finite(delivery_cost=self.delivery_cost, holding_cost=self.holding_cost)
        orders, demands = (
            int(min(n, self.capacity)) + 1 for n in (self.max_order, self.max_demand)
        )
        check_size("the inventory", self.state_count, self.state_count * orders * demands)

    @property
    def state_count(self) -> int:
        return int(self.capacity) + 1

    @property
    def states(self) -> set[int]:
        return set(range(self.state_count))

    def is_end_state(self, state: int) -> bool:
        return False

    def actions_from_state(self, state: int) -> set[int]:
        return set(range(min(self.max_order, self.capacity - state) + 1))

    def outcomes_from_state_and_action(self, state: int, action: int) -> Outcomes[int]:
        shelf, demands = state + action, self.max_demand + 1
        profit = float(self.profit(shelf, action))
        return {
            left: ((1 if left else demands - shelf) / demands, profit)
            for left in range(max(shelf - self.max_demand, 0), shelf + 1)
        }

    def profit(self, shelf: Any, order: Any) -> Any:
        """The expected profit with `shelf` items on sale, `order` of them new. Takes arrays too."""
        most = np.minimum(shelf, self.max_demand)
        # Summed over all demands, whole prices give whole numbers, so only one division rounds.
        demands = self.max_demand + 1
        sold = most * demands - most * (most + 1) // 2
        bought = self.item_cost * order + self.delivery_cost * (order > 0)
        held = self.holding_cost * (shelf * demands - sold)
        return (self.price * sold - bought * demands - held) / demands
