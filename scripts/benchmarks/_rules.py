"""Five models from the literature, as the keywords of `from_dynamics`, for about so many states.

Each dimension counts from 0. `dearer` multiplies one cost, for the question "what if?".
"""

from itertools import product

import numpy as np
from scipy import stats


def lost_sales(size, dearer=1.0):
    """Zipkin (2008): orders take three periods to arrive, and unmet demand is lost."""
    orders = round((size / 3) ** (1 / 3))
    demand = stats.poisson(orders / 3).pmf(range(orders))
    demand[-1] += 1 - demand.sum()

    def step(state, order, demand):
        left = np.maximum(state.stock - demand, 0)
        lost = np.maximum(demand - state.stock, 0)
        stock = np.minimum(left + state.next, 3 * orders - 1)
        return (stock, state.later, order), -left - 9 * dearer * lost

    states = {"stock": range(3 * orders), "next": range(orders), "later": range(orders)}
    return {
        "states": states,
        "actions": range(orders),
        "events": dict(enumerate(demand)),
        "step": step,
    }


def savings(size, dearer=1.0):
    """The household of Aiyagari (1994), whose assets move by up to 20 grid points a year."""
    levels = 7
    assets, wage = np.linspace(0, 20, size // levels), np.exp(np.linspace(-1, 1, levels))
    moves = stats.norm.pdf(np.log(wage), 0.9 * np.log(wage)[:, None], 0.25)
    moves /= moves.sum(axis=1, keepdims=True)

    def step(state, saving, wage_next):
        kept = np.clip(state.assets + saving, 0, len(assets) - 1)
        spent = (1 + 0.03 * dearer) * assets[state.assets] + wage[state.wage] - assets[kept]
        return (kept, wage_next), np.log(np.maximum(spent, 1e-9))

    return {
        "states": {"assets": range(len(assets)), "wage": range(levels)},
        "actions": range(-20, 21),
        "events": range(levels),
        "step": step,
        "allowed": lambda state, saving: (
            (state.assets + saving >= 0) & (state.assets + saving < len(assets))
        ),
        "probability": lambda state, saving, wage_next: moves[state.wage, wage_next],
    }


def storage(size, dearer=1.0):
    """Jiang and Powell (2015): a battery trades at a price that wanders round a daily pattern."""
    prices = round((size / 96) ** 0.5)
    full = 4 * prices - 1
    daily = 30 + 15 * np.sin(np.arange(24) / 24 * 2 * np.pi)

    def step(state, bought, shock):
        price = daily[state.hour] * (0.5 + state.price / prices)
        paid = price * np.where(bought > 0, dearer / 0.9, 0.9) * bought
        level = np.clip(state.price + shock, 0, prices - 1)
        return ((state.hour + 1) % 24, level, state.charge + bought), -paid

    return {
        "states": {"hour": range(24), "price": range(prices), "charge": range(full + 1)},
        "actions": range(-4, 5),
        "events": {-2: 0.1, -1: 0.2, 0: 0.4, 1: 0.2, 2: 0.1},
        "step": step,
        "allowed": lambda state, bought: (
            (state.charge + bought >= 0) & (state.charge + bought <= full)
        ),
    }


def tandem_queue(size, dearer=1.0):
    """Rosberg, Varaiya and Walrand (1982): how fast should the first of two servers work?"""
    room = round(size**0.5)
    arrives, passes, leaves, idles = range(4)
    rates = np.array([[0.2, rate, 0.3, 0.5 - rate] for rate in (0.1, 0.25, 0.4)])

    def step(state, speed, event):
        moves = (event == passes) & (state.first > 0) & (state.second < room - 1)
        first = np.minimum(state.first + (event == arrives), room - 1) - moves
        second = np.maximum(state.second - (event == leaves), 0) + moves
        return (first, second), -state.first - 2 * state.second - 5 * dearer * speed

    return {
        "states": {"first": range(room), "second": range(room)},
        "actions": range(3),
        "events": [arrives, passes, leaves, idles],
        "step": step,
        "probability": lambda state, speed, event: rates[speed, event],
    }


def bus_engines(size, dearer=1.0):
    """Rust (1987), for two buses and a workshop that can replace one engine a month."""
    most = round(size**0.5) - 1

    def step(state, replaced, driven):
        one, other = state.one * (replaced != 1), state.other * (replaced != 2)
        cost = 20 * dearer * (replaced > 0) + (one + other) * (5 / most)
        return (np.minimum(one + driven[0], most), np.minimum(other + driven[1], most)), -cost

    miles = {1: 0.4, 9: 0.6}
    return {
        "states": {"one": range(most + 1), "other": range(most + 1)},
        "actions": range(3),
        "events": {(a, b): miles[a] * miles[b] for a, b in product(miles, repeat=2)},
        "step": step,
    }


MODELS = {
    "lost sales": (lost_sales, 32_000, 0.99),
    "savings": (savings, 35_000, 0.96),
    "storage": (storage, 240_000, 0.99),
    "tandem queue": (tandem_queue, 500_000, 0.98),
    "bus engines": (bus_engines, 2_000_000, 0.95),
}
"""The rules, the number of states and the discount."""
