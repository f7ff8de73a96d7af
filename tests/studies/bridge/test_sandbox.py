import ast
import shutil
import socket
from collections import Counter, OrderedDict, namedtuple
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimlock.errors import InputError
from claimlock.studies.bridge.cells import Executor, Program
from claimlock.studies.bridge.measure.execution import run_programs
from claimlock.studies.bridge.sandbox.outcome import Outcome
from claimlock.studies.bridge.sandbox.values import TooLongError, spell

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is absent")

scalars = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.0, 1.0, 0.5, "1", ""])
values = st.recursive(
    scalars | st.sets(scalars, min_size=1),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(scalars, inner),
    max_leaves=6,
)


@pytest.fixture(params=["monty", pytest.param("cpython", marks=needs_bubblewrap)])
def run(request):
    def run(source, call="0", **caps):
        executor = Executor(name=request.param, **{"seconds": 5} | caps)
        return run_programs([Program(source=source, call=call)], executor)[0]

    run.name = request.param
    return run


@given(values)
def test_a_spelling_reads_back_as_its_value_so_unequal_values_never_share_one(value):
    assert ast.literal_eval(spell(value, 10**6)) == value


@pytest.mark.parametrize(
    "equal",
    [
        [1, 1.0, True, Decimal(1), Fraction(2, 2), 1 + 0j],
        [0, -0.0, False],
        [0.5, Fraction(1, 2), Decimal("0.50")],
        [{"a": 1, "b": 2}, {"b": 2.0, "a": True}, Counter("abb"), OrderedDict(b=2, a=1)],
        [{0, 8}, {8, 0}, frozenset({8.0, 0})],
        [(1, 2), namedtuple("Pair", "x y")(1, 2)],
        [b"a", bytearray(b"a")],
    ],
)
def test_equal_values_are_spelled_alike(equal):
    assert all(value == equal[0] for value in equal)
    assert len({spell(value, 100) for value in equal}) == 1


def test_a_value_that_doubles_sixty_times_is_refused_at_once():
    value = [0]
    for _ in range(60):
        value = [value, value]
    with pytest.raises(TooLongError):
        spell(value, 1000)


@pytest.mark.parametrize(
    ("source", "call", "outcome"),
    [
        ("def f(x):\n  print('hi')\n  return {x: 2.0, 0: 'é'}", "f(1)", ("ok", "{0: 'é', 1: 2}")),
        ("", "lambda: 1", ("ok", "<object>")),
        ("", "'<object>'", ("ok", "'<object>'")),
        ("def f(:", "f()", ("error", "SyntaxError")),
        ("return 3", "0", ("error", "SyntaxError")),
        ("", "1 / 0", ("error", "ZeroDivisionError")),
        ("", "'a'.no_such_method()", ("error", "AttributeError")),
        ("import no_such_module", "0", ("error", "ModuleNotFoundError")),
    ],
)
def test_both_executors_give_the_same_outcome(run, source, call, outcome):
    assert run(source, call) == Outcome(*outcome)


@pytest.mark.parametrize(
    "source",
    [
        "import heapq",
        "from collections import OrderedDict",
        "bytearray(2)",
        "any(1 / x for x in (1, 0))",
        "'a'.translate({})",
        "def f():\n    yield 1",
        "class A(list):\n    pass",
    ],
)
def test_python_that_monty_lacks_is_not_the_models_error(run, source):
    assert run(source).status == {"monty": "unsupported", "cpython": "ok"}[run.name]


@pytest.mark.parametrize(
    ("source", "call", "status"),
    [
        ("while True:\n    pass", "0", "time"),
        pytest.param("import time\ntime.sleep(600)", "0", "time", marks=pytest.mark.slow),
        ("x = []\nwhile True:\n    x.append('a' * 10**7 + str(len(x)))", "0", "memory"),
        ("while True:\n    print('a' * 999)", "0", "output"),
        ("", "'a' * 10**6", "output"),
    ],
)
def test_caps_are_counted_apart_from_errors(run, source, call, status):
    assert run(source, call, seconds=0.5, memory_mb=64).status == status


def test_code_cannot_start_a_process(run):
    assert run("import os\nos.fork()").status != "ok"
    assert run("import subprocess\nsubprocess.run(['/python/bin/python', '-V'])").status != "ok"


def test_code_cannot_write_a_file(run, tmp_path):
    for path in (tmp_path / "written", "written"):
        assert run(f"open({str(path)!r}, 'w').write('x')").status != "ok"
    assert not list(tmp_path.iterdir())


def test_code_cannot_read_the_home_folder_or_the_environment(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("NOTE", "private")
    (Path.home() / "note").write_text("private")
    assert run("", f"open({str(tmp_path / 'note')!r}).read()").status != "ok"
    assert "private" not in run("import os", "os.environ.get('NOTE')").value


def test_code_cannot_connect_to_a_loopback_socket(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        source = f"import socket\nsocket.create_connection({listener.getsockname()})"
        expected = {"monty": "ModuleNotFoundError", "cpython": "ConnectionRefusedError"}
        assert run(source).value == expected[run.name]
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("script", [None, "#!/bin/sh\necho no permission >&2; exit 1"])
def test_without_a_working_bubblewrap_nothing_runs(tmp_path, monkeypatch, script):
    monkeypatch.setenv("PATH", str(tmp_path))
    if script:
        (tmp_path / "bwrap").write_text(script)
        (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(InputError, match="bubblewrap"):
        run_programs([Program(source="", call="1")], Executor(name="cpython"))
