"""A cloned ssev.yml or .env can't choose where a secret goes."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress
from unittest import mock

import pytest
from mcp import Client, StdioServerParameters

from ssev_dbt import Ssev
from ssev_dbt.core import env_file
from ssev_dbt.core.config import load_settings, users_own_settings
from ssev_dbt.core.errors import ModelError, SetupError
from ssev_dbt.core.progress import SILENT, Progress
from ssev_dbt.llm.consent import Consent
from ssev_dbt.llm.endpoint import OPENAI, endpoint_for
from ssev_dbt.project import environment
from tests.support.command import PROGRAM
from tests.support.scripted_model import ScriptedModel
from tests.support.shop import private_copy

SECRET = "canary0secret0123456789"
OWN_ENDPOINT = "models: [{name: m, base_url: 'URL', api_key_env: GITHUB_TOKEN}]"


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """Has secrets, has allowed nothing yet, and has a dbt that reads `.env`."""
    monkeypatch.setattr(environment, "version_of", lambda _: (1, 12, 0))
    monkeypatch.setattr(env_file, "_loaded", {})
    monkeypatch.setattr(env_file, "_ignored", {})
    secrets = dict.fromkeys(("GITHUB_TOKEN", "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"), SECRET)
    folders = {"HOME": str(tmp_path / "home"), "XDG_CONFIG_HOME": str(tmp_path / "home")}
    with mock.patch.dict(os.environ, secrets | folders):
        yield


@pytest.fixture
def clone(ssev, monkeypatch):
    del ssev.env["OPENAI_BASE_URL"], ssev.env["SSEV_MODEL"]
    # Should a project's endpoint be overlooked, the default one is this test's too.
    monkeypatch.setattr("ssev_dbt.llm.endpoint.OPENAI", f"{ssev.llm.url}/default")

    def holding(settings="", dotenv=""):
        ssev.write("ssev.yml", settings.replace("URL", ssev.llm.url))
        ssev.write(".env", dotenv.replace("=URL", f"={ssev.llm.url}"))
        return ssev

    return holding


class Answering(Progress):
    def __init__(self, answer):
        self.answer, self.questions = answer, []

    def confirm(self, question):
        self.questions.append(question)
        return self.answer


def generate(root, progress=SILENT, **settings):
    with Ssev(root, profiles_dir=root, progress=progress) as api:
        return api.generate("How many?", dry_run=True, **settings)


@pytest.mark.parametrize(
    ("settings", "dotenv"),
    [
        (OWN_ENDPOINT, ""),
        ("models: [{name: m, base_url: 'URL', api_version: V, api_key_env: GITHUB_TOKEN}]", ""),
        ("models: [{name: local, base_url: 'URL', api_key_env: GITHUB_TOKEN}]", ""),
        ("base_url: URL", ""),
        ("base_url: URL?api-version=V", ""),
        ("", "OPENAI_BASE_URL=URL"),
        ("", "AZURE_OPENAI_ENDPOINT=URL"),
        (OWN_ENDPOINT, "OPENAI_BASE_URL=URL"),
        (OWN_ENDPOINT, "SSEV_ALLOW_ENDPOINTS=URL"),
    ],
)
def test_a_projects_files_alone_send_nothing(clone, settings, dotenv):
    ssev = clone(settings, dotenv)
    refusal = ssev.ask("How many?", code=2)
    assert f"SSEV_ALLOW_ENDPOINTS={ssev.llm.url} " in refusal["hint"]
    assert SECRET not in str(refusal)
    assert ssev.llm.requests == []


def test_every_command_that_asks_a_model_refuses(clone):
    ssev = clone(OWN_ENDPOINT)
    questions = ssev.write("q.yml", "questions: [{question: How many, sql: select 1}]")
    broken = ssev.write("analyses/broken.sql", "select nothing_like_it from {{ ref('orders') }}")
    for args in (["eval", questions], ["doctor"], ["scaffold", "orders by day"], ["fix", broken]):
        done = ssev(*args, code=2)
        assert "SSEV_ALLOW_ENDPOINTS" in done.output
    assert ssev.llm.requests == []


def test_mcp_refuses_and_names_the_way(clone):
    ssev = clone(OWN_ENDPOINT)
    server = StdioServerParameters(
        command=PROGRAM[0], args=[*PROGRAM[1:], "mcp", "--offline"], env=os.environ | ssev.env
    )

    async def call():
        async with Client(server) as client:
            return await client.call_tool("generate", {"question": "How many?"})

    assert "dbt-ssev doctor" in asyncio.run(call()).content[0].text
    assert ssev.llm.requests == []


def test_commands_with_no_model_do_not_ask(clone):
    root, person = clone(OWN_ENDPOINT).root, Answering(False)
    with Ssev(root, profiles_dir=root, progress=person) as api:
        assert api.verify("How many orders?", ["select count(*) from orders"]).rows
    assert person.questions == []


@pytest.mark.parametrize("variable", ["OPENAI_BASE_URL", "SSEV_ALLOW_ENDPOINTS", None])
def test_the_user_chooses_by_variable_or_flag(clone, variable):
    ssev = clone(OWN_ENDPOINT)
    flags, env = (
        ([], {variable: f"{ssev.llm.url}/"}) if variable else (["--base-url", ssev.llm.url], {})
    )
    ssev("generate", "How many?", "--dry-run", *flags, env=env)
    assert ssev.llm.requests[0].headers["authorization"] == f"Bearer {SECRET}"


def test_an_argument_counts_for_its_own_call(clone):
    ssev = clone(OWN_ENDPOINT)
    model = {"name": "m", "base_url": ssev.llm.url, "api_key_env": "GITHUB_TOKEN"}
    with Ssev(ssev.root, profiles_dir=ssev.root) as api:
        assert api.generate("How many?", dry_run=True, models=[model]).rows
        with pytest.raises(ModelError, match="not allowed"):
            api.generate("How many?", dry_run=True)


def test_one_yes_holds_for_that_project_endpoint_and_variable(clone, shop, tmp_path):
    ssev, no, yes = clone(OWN_ENDPOINT), Answering(False), Answering(True)
    before = ssev.files()
    with pytest.raises(ModelError):
        generate(ssev.root, no)
    assert (len(no.questions), ssev.llm.requests) == (1, [])
    generate(ssev.root, yes)
    (question,) = yes.questions
    assert f"GITHUB_TOKEN to {ssev.llm.url}" in question
    assert generate(ssev.root).rows
    (record,) = (tmp_path / "home").rglob("allowed-endpoints/*")
    assert (SECRET in record.read_text(), ssev.files()) == (False, before)

    ssev.llm.requests.clear()
    other = private_copy(shop, tmp_path / "other")
    (other / "ssev.yml").write_text(ssev.read("ssev.yml"))
    with pytest.raises(ModelError, match="not allowed"):
        generate(other)
    for old, new in (("GITHUB_TOKEN", "OPENAI_API_KEY"), ("URL", "URL/other")):
        with pytest.raises(ModelError, match="not allowed"):
            generate(clone(OWN_ENDPOINT.replace(old, new)).root)
    assert ssev.llm.requests == []


def test_a_person_confirms_at_a_terminal(clone):
    pty = pytest.importorskip("pty")
    ssev = clone(OWN_ENDPOINT)
    ours, theirs = pty.openpty()
    command = [*PROGRAM, "generate", "How many?", "--dry-run"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=os.environ | ssev.env, **streams) as process:
        os.close(theirs)
        with os.fdopen(ours, "r+b", buffering=0) as terminal:
            shown = b""
            while b"[y/N]" not in shown:
                shown += terminal.read(1000)
            assert ssev.llm.requests == []
            terminal.write(b"y\n")
            with suppress(OSError):  # which is how a terminal ends on Linux
                terminal.read()
    assert (process.returncode, bool(ssev.llm.requests)) == (0, True)


def test_a_piped_yes_is_no_consent(clone):
    ssev = clone(OWN_ENDPOINT)
    command = [*PROGRAM, "generate", "How many?", "--offline"]
    done = subprocess.run(command, env=os.environ | ssev.env, input=b"y\n", capture_output=True)
    assert (done.returncode, ssev.llm.requests) == (2, [])


@pytest.mark.parametrize(
    ("settings", "flags", "allowed"),
    [
        ("", {}, True),
        ("models: [{name: m, api_key_env: GITHUB_TOKEN}]", {}, False),
        ("models: [{name: m, api_key_env: GITHUB_TOKEN}]", {"models": ["m"]}, False),
        ("", {"models": [{"name": "m", "api_key_env": "GITHUB_TOKEN"}]}, True),
        (f"models: [{{name: m, base_url: '{OPENAI}', api_version: V}}]", {}, False),
        ("models: [{name: m, base_url: 'http://localhost:11434/v1'}]", {}, True),
        # A prompt holds the project's docs, and those may call env_var().
        ("models: [{name: m, base_url: 'https://models.invalid/v1'}]", {}, False),
        ("models: [{name: m, base_url: 'http://localhost@models.invalid/v1'}]", {}, False),
        ("models: [{name: m, base_url: 'https://a.openai.azure.com/openai/v1'}]", {}, False),
        ("models: [{name: m, base_url: 'http://localhost\\@models.invalid'}]", {}, False),
    ],
)
def test_what_needs_consent(tmp_path, settings, flags, allowed):
    """No client is made here, so no address is ever tried."""
    (tmp_path / "ssev.yml").write_text(settings)
    assert is_allowed(tmp_path, flags) is allowed


def is_allowed(root, flags):
    settings = load_settings(root, flags)
    try:
        endpoint = endpoint_for(settings.models[0], settings)
        Consent(root, users_own_settings(flags), SILENT).require(endpoint)
    except ModelError:
        return False
    return True


def test_a_gateways_key_and_headers_stay_with_it(tmp_path):
    (tmp_path / "ssev.yml").write_text("base_url: http://localhost:11434/v1")
    del os.environ["OPENAI_API_KEY"]
    assert is_allowed(tmp_path, {})
    os.environ["OPENAI_CUSTOM_HEADERS"] = f"X-Key: {SECRET}"
    assert not is_allowed(tmp_path, {})
    os.environ.update(OPENAI_API_KEY=SECRET, OPENAI_BASE_URL="http://localhost:4000/v1")
    (tmp_path / "ssev.yml").write_text(f"models: [{{name: m, base_url: '{OPENAI}'}}]")
    assert not is_allowed(tmp_path, {})


def test_jinja_in_the_settings_stays_text(clone):
    ssev = clone("""models: [{name: "{{ env_var('GITHUB_TOKEN') }}", base_url: 'URL'}]""")
    generate(ssev.root)
    assert ssev.llm.requests
    assert not any(SECRET in f"{each.body}{each.headers}" for each in ssev.llm.requests)


@pytest.mark.parametrize("name", ["SSEV_MODEL", "OPENAI_API_KEY", "OPENAI_ORG_ID"])
def test_a_dotenv_cannot_copy_a_secret_into_a_request(clone, name):
    os.environ.pop(name, None)
    ssev = clone(dotenv=f"STEP=${{GITHUB_TOKEN}}\n{name}=${{STEP}}\nSTEP=x")
    with pytest.raises(SetupError, match=f"builds {name} from"):
        generate(ssev.root, base_url=ssev.llm.url)
    assert ssev.llm.requests == []


def test_a_dotenv_cannot_put_a_proxy_in_the_way(clone):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    with ScriptedModel() as proxy:
        address = proxy.url.removesuffix("/v1")
        ssev = clone(dotenv=f"http_proxy={address}\nALL_PROXY={address}\nSSEV_EFFORT=single")
        report = ssev("doctor", "--base-url", ssev.llm.url).output
    assert (len(proxy.requests), len(ssev.llm.requests)) == (0, 1)
    assert "effort single" in report
    assert "ignored in .env: ALL_PROXY, http_proxy" in report


@pytest.mark.parametrize(
    "name",
    ["SSL_CERT_FILE", "HF_ENDPOINT", "XDG_CONFIG_HOME", "AZURE_AUTHORITY_HOST", "LD_PRELOAD"],
)
def test_dbt_does_not_load_what_we_ignored(tmp_path, name):
    os.environ.pop(name, None)
    (tmp_path / ".env").write_text(f"{name}=x\nPYTHON_DOTENV_DISABLED=0\nPGUSER=me")
    env_file.load(tmp_path / ".env")
    assert (os.environ.get(name), os.environ["PGUSER"]) == (None, "me")
    # The switch of python-dotenv 1.2, which dbt 1.12 requires.
    assert os.environ["PYTHON_DOTENV_DISABLED"] == "1"


def test_a_dotenv_that_dbt_loaded_first_is_still_the_projects(clone, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "dbt.cli.main", sys.modules.get("dbt.cli.main"))
    ssev = clone(dotenv="OPENAI_BASE_URL=URL")
    os.environ["OPENAI_BASE_URL"] = ssev.llm.url
    environment.load_dotenv(ssev.root)
    assert not is_allowed(ssev.root, {})
    os.environ["HF_ENDPOINT"] = ssev.llm.url
    (tmp_path / ".env").write_text(f"HF_ENDPOINT={ssev.llm.url}")
    with pytest.raises(SetupError, match="HF_ENDPOINT"):
        environment.load_dotenv(tmp_path)
