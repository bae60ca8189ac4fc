"""The hard cases and the course's values, through every solver and input form."""

import pytest

import graphplan as gp
from tests.support import COURSE, built_in, load_cases

CASES = load_cases("mdp")
SOLVERS = [gp.value_iteration, gp.policy_iteration, gp.solve]
FORMS = [lambda model: model, gp.pack, gp.to_graph]


def mapping_of(case):
    return {
        state: {
            action: {target: (float(p), float(r)) for target, (p, r) in outcomes.items()}
            for action, outcomes in actions.items()
        }
        for state, actions in case["mdp"].items()
    }


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", CASES)
def test_case(name, solver):
    case = CASES[name]
    mapping, discount = mapping_of(case), case["discount"]
    if "error" in case:
        error = gp.UndefinedValueError if case["error"] == "undefined" else gp.InvalidModelError
        with pytest.raises(error):
            solver(mapping, discount=discount)
        return
    expected = pytest.approx({s: float(v) for s, v in case["values"].items()}, rel=1e-6, abs=0)
    for form in [*FORMS, gp.MDPFromMapping]:
        solution = solver(form(mapping), discount=discount)
        assert dict(solution.values) == expected
        assert dict(gp.evaluate_policy(mapping, solution.policy, discount)) == expected
        assert {s: solution.optimal_actions(s) for s in mapping} == case["optimal_actions"]


def course_models():
    yield "game", built_in("game"), COURSE["game"]
    for name in ("tram", "isle"):
        for fail, answer in COURSE[name].items():
            yield f"{name} {fail}", built_in(f"{name}-mdp", fail_probability=float(fail)), answer
    for rules, answer in COURSE["gridworld"].items():
        yield rules, built_in("gridworld", rules=rules, step_cost=answer["step_cost"]), answer


def key_of(state):
    return ",".join(map(str, state)) if isinstance(state, tuple) else str(state)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("model", "answer"), [pytest.param(*m[1:], id=m[0]) for m in course_models()]
)
def test_course(model, answer, form, solver):
    solution = solver(form(model), discount=answer["discount"], tolerance=1e-12)
    policy, values = solution
    states = [state for state in values if state != "done"]
    assert {key_of(s): values[s] for s in states} == pytest.approx(answer["values"], rel=1e-12)
    optimal = {s: answer["optimal_actions"][key_of(s)] for s in states}
    assert {s: solution.optimal_actions(s) for s in states} == optimal
    assert policy == {s: max(actions) for s, actions in optimal.items() if actions}
