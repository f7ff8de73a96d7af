import contextlib
import time

import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from claimlock.errors import InputError
from claimlock.studies.frontier import rewriting
from claimlock.studies.frontier.actions import ACTIONS, GUIDED, NON_ROOT, Action
from claimlock.studies.frontier.expressions import OutOfTime, Printer, equal, parse, time_limit
from claimlock.studies.frontier.families import MOST_TRAJECTORIES, split_draws
from claimlock.studies.frontier.measure.problems import guided_rows, read_problems
from claimlock.studies.frontier.rewriting import Rewriter

PUBLISHED_SPLITS = {"seed": 17, "count": 48, "validation": (2, 4, 18, 21, 32, 33), "tuning": 0}

linear = st.builds("({} + {})".format, st.sampled_from("xz"), st.integers(1, 4))
expressions = st.recursive(
    linear | st.sampled_from(["sin(y)**2", "cos(y)**2", "3"]),
    lambda parts: (
        st.builds("({} {} {})".format, parts, st.sampled_from("+-*"), parts)
        | st.builds("({}/{})".format, parts, linear)
    ),
    max_leaves=4,
)


def test_generator_gives_the_published_rows(published, rewriter):
    splits = split_draws(**PUBLISHED_SPLITS)
    del splits["tuning"]
    ours = pd.concat(guided_rows(d, rewriter).assign(split=name) for name, d in splits.items())
    theirs = published("dataset").replace({"split": {"val": "validation"}})
    columns = ["trajectory_id", "state_str", "goal_str", "guided_action_id", "distance_to_goal"]
    assert len(ours) == 204
    assert ours.to_numpy().tolist() == theirs[[*columns, "split"]].to_numpy().tolist()


def test_every_guided_path_reaches_an_equal_goal(rewriter):
    for draw in (draw for draws in split_draws(**PUBLISHED_SPLITS).values() for draw in draws):
        first = guided_rows([draw], rewriter).iloc[0]
        assert rewriter.verifies(first.state, GUIDED[draw.family], first.goal)
        assert not rewriter.verifies(first.state, GUIDED[draw.family][:-1], first.goal)


@given(st.integers(0, 10**6))
def test_no_problem_is_in_two_splits(seed):
    splits = split_draws(seed=seed, count=MOST_TRAJECTORIES, validation=(0, 1), tuning=9)
    draws = [(draw.family, draw.parameters) for draws in splits.values() for draw in draws]
    assert len(set(draws)) == MOST_TRAJECTORIES + 9
    assert [len(draws) for draws in splits.values()] == [118, 2, 9, 40]


@pytest.mark.parametrize(
    ("state", "action", "child"),
    [
        ("(x**2 - 1)/(x + 3)", "numerator@root::factor", "((x - 1)*(x + 1))/(x + 3)"),
        ("1/(x + 1) + 1/x + z", "add_slice@root[1:3]::together", "z + (2*x + 1)/(x*(x + 1))"),
        ("z*(x*(x + 1) + 3)", "expr@1.0::expand", "z*((x**2 + x) + 3)"),
        ("sin(2*y)", "expr@root::expand", "2*sin(y)*cos(y)"),
        ("x + 1", "expr@root::expand", None),
        ("x**2 + x", "numerator@root::factor", None),
        ("x**2 + x", "expr@2::cancel", None),
        ("x**2 + x", "add_slice@root[0:3]::factor", None),
        ("1 + 2", "expr@root::apart", None),
    ],
)
def test_an_action_rewrites_its_site_alone(rewriter, state, action, child):
    assert rewriter.step(state, action) == child


@pytest.mark.parametrize(
    "text",
    [
        "expr@0.1.2::cancel",
        "numerator@1::apart",
        "add_slice@root[0:4]::expand",
        "expr@0[0:2]::factor",
    ],
)
def test_malformed_actions_are_refused(text):
    with pytest.raises(ValueError, match="not an action"):
        Action.read(text)


def test_there_are_seven_root_actions_and_five_others():
    assert (len(ACTIONS), len(NON_ROOT)) == (12, 5)
    assert "add_slice@root[0:2]::together" in NON_ROOT


@given(expressions)
def test_moves_keep_the_value(rewriter, state):
    point = {"x": 0.37, "y": 1.21, "z": 2.53}
    value = float(sympy.sympify(state).subs(point))
    for child in filter(None, (rewriter.step(state, action) for action in ACTIONS)):
        assert float(sympy.sympify(child).subs(point)) == pytest.approx(value, abs=1e-9)


@given(expressions)
def test_parsing_and_printing_agree_with_sympy(text):
    assert Printer().doprint(parse(text)) == str(sympy.sympify(text, evaluate=False))


def test_apart_from_lowest_terms_is_sympys_apart(rewriter):
    draws = [d for draws in split_draws(**PUBLISHED_SPLITS).values() for d in draws[:2]]
    for state in guided_rows(draws[:5], rewriter).state:
        tree = sympy.sympify(str(sympy.sympify(state, evaluate=False)), evaluate=False)
        expected = str(sympy.apart(tree, min(tree.free_symbols, key=str)))
        assert (rewriter.step(state, "expr@root::apart") or state) == expected


def test_order_of_terms_does_not_depend_on_hashes():
    """Bases that print alike tie, and SymPy lists them as a set does. Each name hashes anew."""
    printed = set()
    for name in "abcdefghijklmnopqrstuvw":
        one, other = (parse(f"1/({text})") for text in (f"{name} + 1", f"1 + {name}"))
        sin, cos = sympy.sin(sympy.Symbol("y")), sympy.cos(sympy.Symbol("y"))
        one, other = one.args[-1], other.args[-1]
        terms = sympy.Mul(sin, one, evaluate=False), sympy.Mul(cos, other, evaluate=False)
        text = Printer().doprint(sympy.Add(*terms, evaluate=False))
        printed.add(text.replace(f"({name} + ", "(x + "))
    assert len(printed) == 1


def test_the_goal_is_a_form_not_a_value(rewriter):
    assert rewriter.reaches("1 + (x + z)", "x + z + 1")
    assert not rewriter.reaches("x*(x + 1)", "x**2 + x")
    assert equal("x*(x + 1)", "x**2 + x")
    assert not equal("x*(x + 1)", "x**2 + 1")


def test_a_wrong_operation_fails_verification(monkeypatch):
    monkeypatch.setitem(rewriting.OPERATIONS, "expand", lambda target: target + 1)
    broken = Rewriter(60)
    assert broken.step("x*z", "expr@root::expand") == "x*z + 1"
    assert not broken.verifies("x*z", ["expr@root::expand"], "x*z + 1")


def test_a_slow_operation_is_cut_off_and_recorded():
    hurried, move = Rewriter(0.05), ("(a + b + c + d + e + f)**90", "expr@root::expand")
    assert hurried.step(*move) is None
    assert hurried.timed_out == {move}
    time.sleep(0.06)
    assert hurried.step("x*(x + 1)", "expr@root::expand") == "x**2 + x"


def test_the_time_limit_outlives_an_interruption_that_is_swallowed():
    def spin():
        end = time.process_time() + 5
        while time.process_time() < end:
            sum(range(10_000))

    with time_limit(0.05):
        with contextlib.suppress(OutOfTime):
            spin()
        with pytest.raises(OutOfTime):
            spin()


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ("open('touched', 'w')", "contains"),
        ("exit()", "not allowed"),
        ("sin(x).func", "contains"),
        ("x if x else x", "not allowed"),
        ("sin(*x)", "not allowed"),
        ("x^2", "contains '\\^'"),
        ("2x", "not an expression"),
        ("", "not an expression"),
        ("1e3", "not allowed"),
        ("9**9**9", "powers"),
        ("((9**99)**99)**99", "powers"),
        ("-" * 300 + "x", "nests"),
        ("sin(" * 190 + "x" + ")" * 190, "nests"),
        ("x + " * 20_000 + "x", "characters"),
        ("x + 1", "does not equal"),
        ("x/0", "does not equal"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_problem_is_refused_by_row(project, state, cause):
    rows = {"trajectory_id": ["a", "b"], "state_str": ["x**2/x", state], "goal_str": "x"}
    pd.DataFrame(rows).to_csv("problems.csv", index=False)
    with pytest.raises(InputError, match=f"problems.csv, row 3: .*{cause}"):
        read_problems(project.root / "problems.csv", 60)
    assert not (project.root / "touched").exists()
