"""Tool calls and each model's abilities, through the openai client over real HTTP."""

from contextlib import closing

import pytest

from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.edit.redact_literals import RedactingModel
from ssev_dbt.llm.completion import Completion, Tool, ToolCall
from ssev_dbt.llm.models import Models
from tests.llm.test_remote import ASK, SCHEMA, error
from tests.support.scripted_model import Raw, call_tool

PARAMETERS = {"type": "object", "properties": {"sql": {"type": "string"}}}
TOOLS = [Tool("run_sql", "Run a query.", PARAMETERS)]


@pytest.fixture
def models(llm):
    with closing(Models(Settings(base_url=llm.url))) as models:
        yield models


@pytest.fixture
def model(models):
    return models.get(ModelSpec("m"))


def reply_with(call):
    return Raw(body={"choices": [{"message": {"content": None, "tool_calls": [call]}}]})


def test_a_call_comes_out_and_its_result_goes_back(llm, model):
    llm.reply([call_tool("run_sql", sql="select 1"), "It is 1."])
    first = model.complete(ASK, TOOLS)
    (call,) = first.tool_calls
    assert (call.name, call.arguments) == ("run_sql", {"sql": "select 1"})
    second = model.complete([*ASK, first.as_message(), call.result_message("1")], TOOLS)
    assert (second.text, second.tool_calls) == ("It is 1.", ())
    offered = {"name": "run_sql", "description": "Run a query.", "parameters": PARAMETERS}
    assert llm.requests[0].body["tools"] == [{"type": "function", "function": offered}]
    function = {"name": "run_sql", "arguments": '{"sql": "select 1"}'}
    sent = {"id": call.id, "type": "function", "function": function}
    assert llm.requests[1].body["messages"][2:] == [
        {"role": "assistant", "content": "", "tool_calls": [sent]},
        {"role": "tool", "tool_call_id": call.id, "content": "1"},
    ]


@pytest.mark.parametrize(
    ("written", "arguments"),
    [
        ({"sql": "x"}, {"sql": "x"}),
        ("", {}),
        (None, {}),
        ('{"sql": "sel', None),
        ("[1]", None),
        ('{"sql": "\\ud800"}', None),
        ('{"sql": "\ud800"}', None),
    ],
)
def test_odd_arguments(llm, model, written, arguments):
    llm.reply(reply_with({"function": {"name": "run_sql", "arguments": written}}))
    (call,) = model.complete(ASK, TOOLS).tool_calls
    assert call.arguments == arguments
    assert call.id


def test_a_signed_call_goes_back_with_its_signature(llm, model):
    signature = {"google": {"thought_signature": "abc"}}
    llm.reply(reply_with({"id": "1", "function": {"name": "run_sql"}, "extra_content": signature}))
    model.complete([*ASK, model.complete(ASK, TOOLS).as_message()], TOOLS)
    assert llm.requests[1].body["messages"][2]["tool_calls"][0]["extra_content"] == signature


def test_calls_in_a_cut_reply_are_dropped(llm, model):
    llm.reply(Raw(tool_calls=[("run_sql", {"sql": "select 1"})], finish_reason="length"))
    completion = model.complete(ASK, TOOLS)
    assert (completion.cut_off, completion.tool_calls) == (True, ())


@pytest.mark.parametrize(
    "refusal",
    [
        error("library/gemma:2b does not support tools"),
        error("Unsupported parameter.", param="tools"),
        error('"auto" tool choice requires --enable-auto-tool-choice to be set'),
        error("No endpoints found that support tool use.", 404),
    ],
)
def test_an_endpoint_that_refuses_tools_is_asked_without_them(llm, model, refusal):
    llm.reply(lambda request: refusal if request.tools else "select 1")
    assert model.abilities.tool_calls
    assert [model.complete(ASK, TOOLS).text for _ in range(2)] == ["select 1"] * 2
    assert [request.tools for request in llm.requests] == [["run_sql"], [], []]
    assert not model.abilities.tool_calls


def test_another_error_does_not_turn_tools_off(llm, model):
    llm.reply(error("Invalid schema for function 'run_sql'.", param="tools[0].function"))
    with pytest.raises(ModelError, match="Invalid schema"):
        model.complete(ASK, TOOLS)
    assert model.abilities.tool_calls


def test_a_model_without_tool_calls_reads_earlier_ones_as_text(llm, models):
    calls = (ToolCall("1", "run_sql", {"sql": "a"}), ToolCall("2", "run_sql", {"sql": "b"}))
    results = [call.result_message(call.id) for call in calls]
    history = [*ASK, Completion("", tool_calls=calls).as_message(), *results]
    models.get(ModelSpec("m", tool_calls=False)).complete(history, TOOLS)
    (request,) = llm.requests
    assert request.tools == []
    called = 'Called run_sql with {"sql": "a"}\nCalled run_sql with {"sql": "b"}'
    assert request.body["messages"][2:] == [
        {"role": "assistant", "content": called},
        {"role": "user", "content": "Result:\n1\n\nResult:\n2"},
    ]


def test_personal_values_stay_out_of_tool_calls_and_results(llm, model):
    name = 'Zoë "Z" Quill'
    redacting = RedactingModel(model, [name])
    llm.reply(call_tool("run_sql", sql="select 'hidden_1_value'", also=[{"a": "hidden_1_value"}]))
    first = redacting.complete([{"role": "user", "content": name}], TOOLS)
    (call,) = first.tool_calls
    assert call.arguments == {"sql": f"select '{name}'", "also": [{"a": name}]}
    redacting.complete([*ASK, first.as_message(), call.result_message(name)], TOOLS)
    assert [str(request.body).count("hidden_1_value") for request in llm.requests] == [1, 3]
    assert not any("Quill" in str(request.body) for request in llm.requests)


def test_a_prompt_past_a_stated_window_is_not_sent(llm, models):
    model = models.get(ModelSpec("m", context_window=2048))
    with pytest.raises(ModelError, match="context_window of m is 2,048"):
        model.complete([{"role": "user", "content": SCHEMA}])
    assert llm.requests == []
    assert model.complete(ASK).text == "select 1"


def test_the_settings_file_chooses_the_short_prompt(ssev):
    def prompt(model):
        ssev.write("ssev.yml", f"models: [{model}]\n")
        report = ssev.json("context", "How many orders?", env={"SSEV_MODEL": None})
        return report["prompts"][0]["messages"]

    short, full = prompt("local"), prompt("m")
    assert short != full
    assert prompt("{name: m, short_prompt: true}") == short
    assert prompt("{name: local, short_prompt: false, tool_calls: true}") == full
