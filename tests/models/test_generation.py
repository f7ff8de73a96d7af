import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import ARCHITECTURES, tiny_model, tiny_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models.completion import Completion, Decoding
from claimlock.models.generation import Writer
from claimlock.models.loading import Decoder

PROMPTS = [f"a shared opening, then {rest}" for rest in ("x", "yy", "a longer one", "", "x", "zz")]
CHAT = "{{ bos_token }}{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[reply]"


def writer_of(net, **bench):
    decoder = Decoder(Model(source="tiny"), net)
    vars(decoder)["tokenizer"] = tiny_tokenizer()
    return Writer(decoder, Bench(**bench))


def one_token_at_a_time(net, prompt, decoding):
    """The obvious twin: no batch and no cache."""
    tokenizer = tiny_tokenizer()
    tokens, written = tokenizer(prompt)["input_ids"], []
    for _ in range(decoding.max_tokens):
        with torch.no_grad():
            token = net(torch.tensor([tokens + written])).logits[0, -1].argmax().item()
        if token == tokenizer.eos_token_id:
            return Completion(tokenizer.decode(written, skip_special_tokens=True), False)
        written.append(token)
        text = tokenizer.decode(written, skip_special_tokens=True)
        if found := [text.index(stop) for stop in decoding.stop if stop in text]:
            return Completion(text[: min(found)], False)
    return Completion(text, True)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_batched_text_is_that_of_a_plain_greedy_loop(architecture):
    net, decoding = tiny_model(architecture), Decoding(max_tokens=6, stop=("w1", "5"))
    expected = [one_token_at_a_time(net, prompt, decoding) for prompt in PROMPTS]
    writer = writer_of(net)
    assert writer.complete(PROMPTS, decoding) == expected
    assert writer._shares_prefix


@pytest.mark.parametrize("batch_tokens", [1, 12, 4096])
def test_rows_that_finish_at_different_times_do_not_disturb_the_rest(batch_tokens):
    net, decoding = tiny_model("llama"), Decoding(max_tokens=9, stop=("w1",))
    prompts = [letter * length for letter in "abcd" for length in (1, 2, 7)]
    expected = [one_token_at_a_time(net, prompt, decoding) for prompt in prompts]
    assert len({len(completion.text) for completion in expected}) > 3
    assert writer_of(net, batch_tokens=batch_tokens).complete(prompts, decoding) == expected


def test_the_prefix_is_computed_once_and_a_finished_row_costs_nothing():
    net, fed = tiny_model("llama"), []
    writer = writer_of(net)
    writer.complete(["warm"], Decoding(max_tokens=1))
    net.get_input_embeddings().register_forward_pre_hook(lambda _, a: fed.append(a[0].numel()))
    writer.complete(["p" * 50 + rest for rest in ("a", "bb", "cccc")], Decoding(max_tokens=1))
    assert sum(fed) == 1 + 50 + 1 + 2 + 4


@given(
    st.lists(
        st.lists(st.sampled_from(["a" * 30, "b" * 30, "cd", "e"]), min_size=3, max_size=4),
        min_size=1,
        max_size=8,
    )
)
def test_prompts_that_share_stems_get_the_text_that_each_gets_alone(pieces):
    net, decoding = tiny_model("llama"), Decoding(max_tokens=2)
    prompts = ["".join(parts) for parts in pieces]
    expected = [one_token_at_a_time(net, prompt, decoding) for prompt in prompts]
    assert writer_of(net).complete(prompts, decoding) == expected


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_stem_is_computed_once_for_the_prompts_that_share_it(architecture):
    net, decoding, fed = tiny_model(architecture), Decoding(max_tokens=1), []
    prompts = [a * 30 + b * 30 + c for a in "ab" for b in "cd" for c in "ef"]
    expected = [one_token_at_a_time(net, prompt, decoding) for prompt in prompts]
    writer = writer_of(net)
    writer.complete(["warm"], decoding)
    net.get_input_embeddings().register_forward_pre_hook(lambda _, a: fed.append(a[0].numel()))
    assert writer.complete(prompts, decoding) == expected
    assert sum(fed) == 1 + 2 * 30 + 4 * 30 + 8


def test_the_end_of_text_ends_an_answer_and_is_no_truncation():
    net = tiny_model("llama")
    first = net(torch.tensor([tiny_tokenizer()("abc")["input_ids"]])).logits[0, -1].argmax()
    net.generation_config.eos_token_id = [1, int(first)]
    assert writer_of(net).complete(["abc"], Decoding(max_tokens=1)) == [Completion("", False)]


def test_a_model_with_attention_of_its_own_is_run_by_transformers():
    config = AutoConfig.for_model(
        "bloom", vocab_size=512, hidden_size=32, n_layer=2, n_head=2, eos_token_id=1
    )
    torch.manual_seed(0)
    net, decoding = AutoModelForCausalLM.from_config(config).eval(), Decoding(max_tokens=4)
    expected = [one_token_at_a_time(net, prompt, decoding) for prompt in PROMPTS[:2]]
    net.generation_config.repetition_penalty = 5.0
    writer = writer_of(net)
    assert writer.complete(PROMPTS[:2], decoding) == expected
    assert not writer._shares_prefix


@pytest.mark.parametrize(
    ("refusal", "rendered"),
    [
        ("", "[system]Be brief.[user]Hi[reply]"),
        (
            "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}",
            "[user]Be brief.\n\nHi[reply]",
        ),
    ],
)
def test_a_chat_has_its_system_prompt_and_one_bos(refusal, rendered):
    net, decoding = tiny_model("llama"), Decoding(max_tokens=5, chat=True, system="Be brief.")
    expected = one_token_at_a_time(net, rendered, decoding)
    writer = writer_of(net)
    writer.decoder.tokenizer.chat_template = refusal + CHAT
    assert writer.complete(["Hi"], decoding) == [expected]


def test_a_prompt_past_the_context_or_a_chat_without_a_template_is_refused():
    writer = writer_of(tiny_model("gpt2"))
    with pytest.raises(InputError, match="reads 1024 tokens"):
        writer.complete(["a" * 1020], Decoding(max_tokens=8))
    with pytest.raises(InputError, match="no chat template"):
        writer.complete(["a"], Decoding(max_tokens=8, chat=True))
