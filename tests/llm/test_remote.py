import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.llm import client as connection
from ssev_dbt.llm.endpoint import endpoint_for
from ssev_dbt.llm.models import Models
from tests.support.scripted_model import Raw

KEY = "canary0key0123456789"
SPEC = ModelSpec("team-default")
ASK = [{"role": "system", "content": "Write SQL."}, {"role": "user", "content": "How many?"}]
SCHEMA = "".join(f"create table t{i} (id int, total decimal); -- sales\n" for i in range(900))


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE", 0.001)


def ask(url, spec=SPEC, messages=ASK, **settings):
    models = Models(Settings(base_url=url, **settings))
    try:
        return models.get(spec).complete(messages)
    finally:
        models.close()


def failure(*args, **kwargs):
    with pytest.raises(ModelError) as caught:
        ask(*args, **kwargs)
    assert caught.value.hint
    assert KEY not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def error(message, status=400, **fields):
    return Raw(status=status, body={"error": {"message": message, **fields}})


def test_a_custom_endpoint_needs_no_key(llm):
    llm.reply(Raw(content="select 1", prompt_tokens=7))
    done = ask(llm.url)
    assert (done.text, done.prompt_tokens, done.completion_tokens) == ("select 1", 7, 2)
    (request,) = llm.requests
    assert (request.path, request.body["messages"]) == ("/v1/chat/completions", ASK)
    assert "authorization" not in request.headers


def test_each_key_goes_only_to_its_own_endpoint(llm, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nauthorization: {KEY}")
    monkeypatch.setenv("OWN_KEY", "own")
    for version in (None, "V"):
        ask(None, ModelSpec("m", llm.url, api_version=version))
        ask(None, ModelSpec("m", llm.url, "OWN_KEY", version))
    assert not any(KEY in str(request.headers) for request in llm.requests)
    assert llm.requests[1].headers.get_all("authorization") == ["Bearer own"]
    assert llm.requests[3].headers["api-key"] == "own"
    monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
    ask(llm.url)
    assert llm.requests[-1].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        (SPEC, "OPENAI_API_KEY"),
        (ModelSpec("m", api_key_env="UNSET_KEY"), "UNSET_KEY"),
        (ModelSpec("m", api_key_env=KEY), "api_key_env"),
        (ModelSpec("m", api_key_env=f"sk-{KEY}"), "not the name"),
        (ModelSpec("m", api_version="V"), "AZURE_OPENAI_ENDPOINT"),
        (ModelSpec("m", "localhost:11434"), "not a valid URL"),
        (ModelSpec("m", f"http://me:{KEY}/x@localhost/v1"), "not a valid URL"),
    ],
)
def test_a_faulty_setup_is_named_before_any_request(spec, named):
    with pytest.raises(ModelError, match=named) as caught:
        endpoint_for(spec, Settings())
    assert KEY not in str(caught.value)


def test_azure(llm, monkeypatch):
    def azure(request):
        right = request.path == "/openai/deployments/d1/chat/completions?api-version=V"
        return "select 1" if right and request.headers["api-key"] == KEY else error("No.", 404)

    llm.reply(azure)
    root = llm.url.removesuffix("/v1")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", root + "/")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    assert "OPENAI_API_VERSION" in failure(None, ModelSpec("d1"))
    monkeypatch.setenv("OPENAI_API_VERSION", "V")
    assert ask(None, ModelSpec("d1")).text == "select 1"
    message = failure(None, ModelSpec("d1", api_version="W"))
    assert f"deployment d1 at {root} (API version W)" in message
    monkeypatch.delenv("AZURE_OPENAI_ENDPOINT")
    assert ask(root, ModelSpec("d1")).text == "select 1"
    assert ask(root, ModelSpec("d1", api_version="V")).text == "select 1"
    assert ask(f"{root}/openai/deployments/d1/chat/completions?api-version=V").text == "select 1"


def test_refused_parameters_are_learnt_by_five_threads_at_once(llm):
    together = threading.Barrier(5, timeout=30)

    def reasoning_model(request):
        if "temperature" in request.body:
            together.wait()
            return error("Not with this model.", param="temperature", code="unsupported_parameter")
        if "max_tokens" in request.body:
            return error("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        return "select 1"

    llm.reply(reasoning_model)
    models = Models(Settings(base_url=llm.url))
    with ThreadPoolExecutor(5) as pool:
        assert set(pool.map(lambda _: models.get(SPEC).complete(ASK).text, range(5))) == {
            "select 1"
        }
    llm.requests.clear()
    models.get(SPEC).complete(ASK)
    (request,) = llm.requests
    assert set(request.body) == {"model", "messages", "max_completion_tokens"}


def test_a_refused_system_role_joins_the_question(llm):
    llm.reply([error("System role not supported"), "select 1"])
    ask(llm.url)
    assert llm.requests[1].body["messages"] == [
        {"role": "user", "content": "Write SQL.\n\nHow many?"}
    ]


def test_a_server_that_refuses_everything_is_given_up_on(llm):
    llm.reply(error("Unsupported: temperature, max_tokens, max_completion_tokens, system"))
    assert "HTTP 400" in failure(llm.url)
    assert len(llm.requests) == 5


def test_room_that_the_window_lacks_is_not_asked_for_again(llm):
    full = "Maximum context length is 4096. You requested 100 in messages, 4096 in the completion"
    llm.reply([error(full), "select 1"])
    assert ask(llm.url).text == "select 1"
    assert "max_tokens" not in llm.requests[1].body


def test_a_prompt_past_the_window_names_the_remedy(llm):
    llm.reply(error("Too much.", code="context_length_exceeded"))
    assert "context_tokens" in failure(llm.url)
    assert len(llm.requests) == 1


@pytest.mark.parametrize("content", ["```sql\nselect count(*) from orders", None])
def test_a_cut_reply_is_asked_again_once_and_never_used(llm, content):
    cut = Raw(content=content, finish_reason="length", prompt_tokens=10)
    llm.reply([cut, Raw(content="select 1", prompt_tokens=10), cut])
    done = ask(llm.url)
    assert (done.text, done.cut_off, done.calls, done.prompt_tokens) == ("select 1", False, 2, 20)
    assert llm.requests[1].body["max_tokens"] > llm.requests[0].body["max_tokens"]
    done = ask(llm.url)
    assert (done.text, done.cut_off, len(llm.requests)) == ("", True, 4)


@pytest.mark.parametrize(
    ("usage", "truncated"),
    [
        ({"prompt_tokens": 2048}, True),
        ({"prompt_tokens": 2051}, True),
        ({"prompt_tokens": 8192}, True),
        ({"prompt_tokens": 3000}, True),
        ({"prompt_tokens": 4096, "prompt_tokens_details": {"cached_tokens": 4095}}, True),
        ({"prompt_tokens": 8192, "prompt_tokens_details": {"cached_tokens": 6000}}, True),
        ({"prompt_tokens": len(SCHEMA) // 6}, False),
        ({"prompt_tokens": 2048, "cache_read_input_tokens": 10_000}, False),
        ({"prompt_tokens": 37}, False),
        ({"prompt_tokens": "many"}, False),
        (None, False),
    ],
)
def test_silent_truncation(llm, usage, truncated):
    llm.reply(Raw(body={"choices": [{"message": {"content": "select 1"}}], "usage": usage}))
    done = ask(llm.url, messages=[{"role": "user", "content": SCHEMA}])
    assert done.prompt_truncated is truncated


@pytest.mark.parametrize(
    ("raw", "said"),
    [
        (Raw(body="<html>Sign in</html>"), "web page"),
        (Raw(body=b"\xff\xfe\x00"), "not JSON"),
        (Raw(body={"choices": []}), "no reply"),
        (Raw(body=[1]), "no reply"),
        (Raw(body={"error": {"message": "Provider is down"}}), "Provider is down"),
        (Raw(content="select 1", finish_reason="content_filter"), "content_filter"),
        (Raw(status=404, body="<html>Nope</html>"), "/v1"),
        (Raw(status=307, headers={"Location": "/elsewhere"}), "HTTP 307"),
        (error("No credit.", 429, code="insufficient_quota"), "billing"),
        (Raw(status=429, headers={"Retry-After": 3600}), "Wait"),
        (error("Bad \x1b[2Jkey", 401), "OPENAI_API_KEY"),
    ],
)
def test_a_useless_response_is_explained_and_not_retried(llm, raw, said):
    llm.reply(raw)
    message = failure(llm.url)
    assert said in message
    assert message.isprintable()
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (None, ""),
        ([{"type": "thinking", "text": "hm"}, {"type": "text", "text": "a"}], "a"),
        ("a\ud800", "a?"),
    ],
)
def test_odd_content(llm, content, text):
    llm.reply(Raw(body={"choices": [{"message": {"content": content}}]}))
    assert ask(llm.url).text == text


@pytest.mark.parametrize("status", [0, 429, 503])
def test_a_passing_failure_is_retried(llm, status):
    llm.reply([Raw(status=status), Raw(status=status), "select 1", Raw(status=status)])
    assert ask(llm.url).text == "select 1"
    assert llm.url in failure(llm.url)


def test_retry_after_is_honoured(llm):
    llm.reply([Raw(status=429, headers={"Retry-After": 0.2}), "select 1"])
    ask(llm.url)
    assert llm.requests[1].received - llm.requests[0].received >= 0.2


def test_a_silent_server_is_waited_for_once(llm):
    llm.reply(Raw(content="late", delay=60))
    assert "model_timeout" in failure(llm.url, model_timeout=0.3)
    assert len(llm.requests) <= 1


def test_a_dead_endpoint_is_named_without_its_credentials():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unheard.getsockname()[1]}/v1"
        message = failure(f"http://me:{KEY}@{place}?key={KEY}")
    assert f"Can't reach team-default at http://{place} " in message


def test_an_echoed_key_is_not_shown(llm, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    llm.reply(error(f"Bad key {KEY}, or cana****6789", 401))
    assert "6789" not in failure(llm.url)


def test_get_sends_nothing_and_check_sends_little(llm):
    models = Models(Settings(models=(SPEC,), base_url=llm.url))
    models.get(SPEC)
    assert models.get(SPEC).check() == f"team-default at {llm.url}"
    assert [request.body["max_tokens"] for request in llm.requests] == [16]


def test_openai_loads_late_and_ctrl_c_does_not_wait(llm):
    llm.reply(Raw(content="late", delay=300))
    program = f"""
import signal, sys
from ssev_dbt.llm.models import Models, ModelSpec, Settings
signal.signal(signal.SIGINT, signal.default_int_handler)
models = Models(Settings(base_url={llm.url!r}))
assert "openai" not in sys.modules
try:
    models.get(ModelSpec("m")).complete([])
except KeyboardInterrupt:
    models.close()
"""
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        while not llm.requests and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
