"""Errors and logins as the providers really shape them, over real HTTP."""

import json
import os
import ssl
import sys
import time

import pytest
import trustme
from azure.identity import AzureCliCredential, DefaultAzureCredential

from ssev_dbt.core.settings import ModelSpec, Settings
from ssev_dbt.llm import client as connection
from ssev_dbt.llm.models import Models
from tests.llm.test_remote import ASK, KEY, SPEC, ask, error, failure
from tests.support.scripted_model import Raw, ScriptedModel


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE", 0.001)


def openrouter(code, message="Provider returned error", **metadata):
    return Raw(body={"error": {"code": code, "message": message, "metadata": metadata}})


def gemini(code, message, *details):
    fields = {"code": code, "message": message, "details": list(details)}
    return Raw(status=code, body=[{"error": fields}])


def quota(period, pause):
    return gemini(
        429,
        "You exceeded your current quota, please check your plan and billing details.",
        {"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]},
        {"retryDelay": pause},
    )


@pytest.mark.parametrize(
    "raw",
    [
        openrouter(429),
        openrouter(502),
        Raw(body={"choices": [{"message": {"content": "sel"}, "error": {"code": 503}}]}),
        Raw(body={"choices": [{"finish_reason": "error"}], "error": {"code": "502"}}),
        Raw(status=402, headers={"Retry-After": 0}),
        gemini(503, "The model is overloaded."),
    ],
)
def test_a_passing_failure_is_retried_whatever_its_shape(llm, raw):
    llm.reply([raw, "select 1"])
    assert ask(llm.url).text == "select 1"


@pytest.mark.parametrize(
    ("raw", "said"),
    [
        (openrouter(402, "Add more."), "credit and billing"),
        (openrouter(401, "No auth."), "OPENAI_API_KEY"),
        (openrouter(403, "Flagged.", flagged_input="x"), "Reword"),
        (
            openrouter(400, raw=json.dumps({"error": {"message": "prompt is too long"}})),
            "context_t",
        ),
        (openrouter(404, raw="No such model here"), "No such model here"),
        (gemini(400, "Not valid.", {"reason": "API_KEY_INVALID"}), "OPENAI_API_KEY"),
        (gemini(429, "Your prepayment credits are depleted."), "credit and billing"),
        (quota("Day", "0s"), "day's quota"),
        (error("None left.", 429, code="credit_balance_exhausted"), "credit and billing"),
        (error("None left.", 429, type="insufficient_quota", code="new"), "credit and billing"),
        (error("Suspended.", 429, type="exceeded_current_quota_error"), "credit and billing"),
        (error("余额不足", 429, code="1113"), "credit and billing"),
        (error("Odd.", 400, details=[1, {"violations": 2}], metadata=[]), "Odd"),
    ],
)
def test_a_lasting_failure_names_its_remedy_at_once(llm, raw, said):
    llm.reply(raw)
    assert said in failure(llm.url)
    assert len(llm.requests) == 1


def test_a_parameter_refused_behind_a_gateway_is_dropped(llm):
    refusal = json.dumps({"error": {"message": "Unsupported value", "param": "temperature"}})
    llm.reply([openrouter(400, raw=refusal), "select 1"])
    ask(llm.url)
    assert "temperature" not in llm.requests[1].body


def test_geminis_pause_is_honoured(llm):
    llm.reply([quota("Minute", "0.2s"), "select 1"])
    ask(llm.url)
    assert llm.requests[1].received - llm.requests[0].received >= 0.2


@pytest.fixture
def az(llm, tmp_path, monkeypatch):
    """A stand-in for Azure's command line, which is the only login that is tried."""
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")
    assert list(map(type, DefaultAzureCredential().credentials)) == [AzureCliCredential]
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", llm.url.removesuffix("/v1"))
    monkeypatch.setenv("OPENAI_API_VERSION", "V")
    token = json.dumps({"accessToken": KEY, "expires_on": int(time.time()) + 3600})
    program = tmp_path / "az"
    program.write_text(f"#!/bin/sh\necho \"$@\" >>'{tmp_path}/calls'\necho '{token}'\n")
    program.chmod(0o755)
    return program


@pytest.mark.parametrize("path", ["", "/openai/v1"])
def test_azure_with_no_key_logs_in_once(llm, az, monkeypatch, path):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", llm.url.removesuffix("/v1") + path)
    models = Models(Settings())
    for _ in range(2):
        models.get(SPEC).complete(ASK)
    logins = [(each.headers["authorization"], each.headers["api-key"]) for each in llm.requests]
    assert logins == [(f"Bearer {KEY}", None)] * 2
    (call,) = az.with_name("calls").read_text().splitlines()
    assert "https://cognitiveservices.azure.com" in call


def test_a_refused_or_missing_login_names_the_next_step(llm, az, monkeypatch, capfd):
    llm.reply(error(f"No role for {KEY}.", 401))
    assert "Cognitive Services OpenAI User" in failure(None)
    az.write_text("#!/bin/sh\nexit 1\n")
    assert "az login" in failure(None)
    monkeypatch.setitem(sys.modules, "azure.identity", None)
    assert "AZURE_OPENAI_API_KEY, or install" in failure(None)
    assert capfd.readouterr().err == ""


def test_an_entra_token_goes_to_azure_alone_and_a_key_beats_it(llm, az, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", KEY)
    monkeypatch.setenv("OPENAI_ADMIN_KEY", KEY)
    ask(None)
    assert llm.requests.pop().headers["authorization"] == f"Bearer {KEY}"
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "own")
    for version in (None, "V"):
        ask(None, ModelSpec("m", llm.url, api_version=version))
        ask(None, ModelSpec("m", llm.url, "AZURE_OPENAI_API_KEY", version))
    ask(None)
    assert llm.requests[-1].headers["api-key"] == "own"
    assert not any(KEY in str(request.headers) for request in llm.requests)


def test_the_certificate_hint_names_a_variable_that_works(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ScriptedModel(tls=context) as server:
        assert "set SSL_CERT_FILE" in failure(server.url)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert ask(server.url).text == "select 1"
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        assert "SSL_CERT_FILE" in failure(server.url)
