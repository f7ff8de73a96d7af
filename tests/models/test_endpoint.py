import threading

import pytest
from mock_server import mock_server, reply

from claimlock.errors import InputError
from claimlock.models.completion import Completion, Decoding
from claimlock.models.endpoint import Failure, complete_all
from claimlock.models.served import Served

CHAT = Decoding(max_tokens=7, chat=True, system="Be brief.", stop=("\n",))


def ask(server, prompts, decoding=CHAT, **settings):
    served = Served(url=server.url, model="m", **{"retries": 0, "seed": 3} | settings)
    results = dict(complete_all(served, [(prompt, decoding) for prompt in prompts]))
    return [results[index] for index in range(len(prompts))]


@pytest.mark.parametrize(("chat", "path"), [(True, "chat/completions"), (False, "completions")])
def test_every_setting_is_sent_and_answers_keep_their_order(chat, path):
    with mock_server(lambda prompt, _: reply(f"{prompt}!\nmore")) as server:
        results = ask(server, list("abcdef"), CHAT.model_copy(update={"chat": chat}))
    assert results == [Completion(f"{letter}!", False) for letter in "abcdef"]
    sent = {"model": "m", "max_tokens": 7, "temperature": 0, "top_p": 1, "seed": 3, "stop": ["\n"]}
    assert server.seen[0].body.items() >= sent.items()
    assert server.seen[0].path == f"/v1/{path}"


@pytest.mark.parametrize(("status", "attempts"), [(400, 1), (429, 3), (500, 3)])
def test_an_error_is_retried_if_that_can_help_and_is_never_an_answer(status, attempts):
    with mock_server(lambda *_: status) as server:
        [result] = ask(server, ["a"], retries=2)
    assert isinstance(result, Failure)
    assert str(status) in result.cause
    assert len(server.seen) == attempts


def test_a_retry_that_succeeds_is_an_answer():
    script = iter([429, 500, reply("4")])
    with mock_server(lambda *_: next(script)) as server:
        assert ask(server, ["a"], retries=2) == [Completion("4", False)]


@pytest.mark.parametrize(
    "nothing", [None, b"", b"<html>", {}, {"choices": []}, reply(None), reply("4", "abort")]
)
def test_a_reply_with_no_answer_is_a_failure(nothing):
    with mock_server(lambda *_: nothing) as server:
        assert isinstance(ask(server, ["a"])[0], Failure)


def test_a_silent_server_times_out():
    over = threading.Event()
    with mock_server(lambda *_: over.wait(30) and None) as server:
        [result] = ask(server, ["a"], timeout_seconds=0.1)
        over.set()
    assert "timed out" in result.cause


def test_truncations_are_marked():
    replies = {"cut": reply("12", "length"), "thinking": reply(None, "length"), "empty": reply("")}
    with mock_server(lambda prompt, _: replies[prompt]) as server:
        results = ask(server, list(replies))
    assert results == [Completion("12", True), Completion("", True), Completion("", False)]


def test_concurrency_is_reached_and_not_passed():
    together, room = threading.Barrier(3, timeout=30), threading.Semaphore(3)

    def respond(*_):
        if not room.acquire(blocking=False):
            return 400
        together.wait()
        room.release()
        return reply("ok")

    with mock_server(respond) as server:
        assert ask(server, list("abcdefghi"), concurrency=3) == [Completion("ok", False)] * 9


@pytest.mark.parametrize(("status", "sent"), [(500, 12), (400, 30)])
def test_a_server_that_is_down_is_given_up_on_but_not_one_that_refuses_prompts(status, sent):
    with mock_server(lambda *_: status) as server:
        results = ask(server, ["a"] * 30, concurrency=1)
    assert all(isinstance(result, Failure) for result in results)
    assert len(server.seen) == sent


def test_only_the_registered_key_is_sent(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nauthorization: private")
    with mock_server(lambda *_: reply("ok")) as server:
        with pytest.raises(InputError, match="Set LAB_KEY"):
            ask(server, ["a"], api_key_env="LAB_KEY")
        ask(server, ["a"])
        monkeypatch.setenv("LAB_KEY", "for-the-lab")
        ask(server, ["a"], api_key_env="LAB_KEY")
    assert not any("private" in str(request.headers) for request in server.seen)
    assert server.seen[1].headers["Authorization"] == "Bearer for-the-lab"
