"""Inventory control and random MDPs."""

import pytest

import graphplan as gp
from tests.support import contents


def explored(kind):
    return type("Explored", (kind,), {})


@pytest.mark.parametrize("sizes", [(10, 5, 4), (3, 9, 9), (0, 0, 0), (6, 2, 0), (4, 0, 4)])
def test_the_inventory_short_cut_equals_exploring(sizes):
    assert contents(gp.InventoryMDP(*sizes)) == contents(explored(gp.InventoryMDP)(*sizes))


def test_the_inventory_averages_over_each_demand():
    shop = gp.InventoryMDP(6, 4, 3)
    for stock in shop.states:
        for order in shop.actions_from_state(stock):
            lefts = [max(stock + order - demand, 0) for demand in range(4)]
            bought = 3 * order + 5 * (order > 0)
            profit = sum(8 * (stock + order - left) - bought - left for left in lefts) / 4
            expected = {left: (lefts.count(left) / 4, profit) for left in lefts}
            assert shop.outcomes_from_state_and_action(stock, order) == expected


@pytest.mark.parametrize("sizes", [(8, 2, 2), (1, 1, 1), (5, 3, 5), (30, 4, 7)])
def test_the_random_short_cut_equals_exploring(sizes):
    assert contents(gp.RandomMDP(*sizes)) == contents(explored(gp.RandomMDP)(*sizes))
    assert gp.pack(explored(gp.RandomMDP)(*sizes)).edge_count == sizes[0] * sizes[1] * sizes[2]


def test_the_seed_decides():
    assert contents(gp.RandomMDP(seed=1)) == contents(gp.RandomMDP(seed=1))
    assert contents(gp.RandomMDP(seed=1)) != contents(gp.RandomMDP(seed=2))


def test_bad_sizes():
    with pytest.raises(gp.InvalidModelError, match="only 2 states"):
        gp.RandomMDP(2, 1, 3)
    with pytest.raises(gp.InvalidModelError, match="capacity is -1"):
        gp.InventoryMDP(-1)
    for kind in (gp.RandomMDP, gp.InventoryMDP):
        with pytest.raises(gp.LimitError):
            kind(10**6, 10**3, 10**3)
