"""`check`: is this path or policy optimal, and if not, where does it first go wrong?"""

from collections.abc import Mapping
from typing import Any, Unpack

from graphplan.errors import InvalidModelError
from graphplan.mdp.settings import Settings
from graphplan.mdp.solution import Schedule, Solution
from graphplan.model.convert import Model, ModelOptions, pack_mdp
from graphplan.study.check_path import check_path
from graphplan.study.check_policy import check_policy
from graphplan.study.findings import Verdict


def check(
    model: Model,
    answer: Any,
    discount: Any = None,
    tolerance: float = 1e-6,
    *,
    minimize: bool = False,
    must_end: bool = False,
    **options: Unpack[ModelOptions],
) -> Verdict:
    """Whether an answer is optimal. Every tie is accepted.

    A path is a `Plan`, a list of states or a list of actions. A policy is a `Solution`, or maps
    each state to an action or to `{action: probability}`; it must earn the best values in every
    state, to within `tolerance`. The discount is 1 by default, or that of a `Solution`.

    >>> from graphplan import MagicTramProblem, stay_or_quit
    >>> bool(check(MagicTramProblem(1, 4), ["walk", "tram"]))
    True
    >>> verdict = check(stay_or_quit(), {"in": "quit"})
    >>> verdict.state, verdict.better, round(verdict.loss, 3)
    ('in', ['stay'], 3.0)
    """
    if isinstance(answer, Solution) and discount is None:
        discount = answer.discount
        minimize, must_end = minimize or answer.minimize, must_end or answer.must_end
    discount = 1.0 if discount is None else discount
    settings = Settings(discount, tolerance, minimize, must_end)
    if isinstance(answer, Schedule):
        raise InvalidModelError("check takes one policy for all steps, not one for each step.")
    if isinstance(answer, Mapping | Solution):
        return check_policy(pack_mdp(model, **options), answer, settings)
    if discount != 1 or minimize or must_end:
        raise InvalidModelError(
            "discount, minimize and must_end belong to a policy, which maps each state to an "
            "action, and this answer is a path."
        )
    return check_path(model, answer, options)
