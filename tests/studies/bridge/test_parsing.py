import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimlock.studies.bridge.parsing import parse_integer, parse_label, parse_program


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#### 1,000", "1000"),
        ("#### $18.00", "18"),
        ("#### -5", "-5"),
        ("a loss of -$170.00", "-170"),
        ("72, in total", "72"),
        ("so 9-4", "4"),
        ("\\boxed{12{,}500}", "12500"),
        ("#### 3\nno, wait\n#### 7 eggs for 2 days\nCheck: 14", "7"),
        ("####\n7\nCheck: 14", "7"),
        ("#### Final answer: 7\nCheck: 14", "7"),
        ("#### Step 2: add\nIt is 9.", "9"),
        ("It is 4.\n#### <final value 0..5>", "4"),
        ("#### <3, 1, 4>", "4"),
        ("10 ≡ 4 (mod 6)", "4"),
        ("#### 7.5", None),
        ("no idea", None),
        ("9" * 5000, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_integers(text, expected):
    assert parse_integer(text) == expected


@given(st.integers(-(10**12), 10**12), st.sampled_from(["{}", "{:,}", "{:,}.00", "**{}**."]))
def test_any_integer_survives_its_usual_spellings(number, form):
    assert parse_integer(f"First 3 and 4.\n#### {form.format(number)}") == str(number)


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("It is a dog, so B.", "A B", "B"),
        ("(b)", "A B", "B"),
        ("Sports, not world", "World Sports", "Sports"),
        ("sci/tech", "World Sci/Tech", "Sci/Tech"),
        ("Todo list", "todo todo_list", "todo_list"),
        ("worldly", "World Sports", None),
    ],
)
def test_labels(text, labels, expected):
    assert parse_label(text, labels.split()) == expected


def test_a_program_keeps_its_definitions_and_constants_and_loses_its_examples():
    kept = "import math\n\ndef f(x):\n    return x * SCALE\nSCALE = 2"
    examples = "y = f(1)\nz = y + 1\nprint(z)\nassert f(2) == 5"
    text = f"Run:\n```bash\npython f.py\n```\nwith\n```Python\n{kept}\n{examples}\n```\nDone."
    assert parse_program(text, "", chat=True) == kept


def test_a_program_may_be_unfenced_cut_short_or_the_end_of_its_prompt():
    assert parse_program("def f():\n    return 1", "", chat=True) == "def f():\n    return 1"
    assert parse_program("```python\ndef f(", "", chat=True) == "def f("
    assert parse_program(" x", "def f(x): return", chat=False) == "def f(x): return x"
