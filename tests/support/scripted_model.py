"""A scripted language model behind a real OpenAI-compatible server on loopback."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pytest


@dataclass
class Raw:
    """A reply with more control than a string gives."""

    status: int = 200  # 0 drops the connection without an answer
    body: Any = None  # the whole response body: text, bytes, or a value to send as JSON
    content: str | None = None
    finish_reason: str = "stop"
    prompt_tokens: int | None = None  # by default, one for every four characters
    delay: float = 0
    headers: dict = field(default_factory=dict)
    tool_calls: tuple = ()  # pairs of a name and its arguments: a dict, or the text to send


def call_tool(name, /, **arguments):
    """A reply that calls one tool."""
    return Raw(tool_calls=((name, arguments),), finish_reason="tool_calls")


@dataclass
class Request:
    path: str
    headers: Any  # names match in any case
    body: dict
    received: float = field(default_factory=time.time)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", ())]

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body.get("messages", ()))


class ScriptedModel:
    """Serves from the moment that it is made, until `close` or the end of a `with` block."""

    def __init__(self, script="select 1", tls=None):
        self.requests = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self.reply(script)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def reply(self, script):
        """Answer from now on with `script`.

        That is a string, a `Raw`, a dict of model name to script, a list of scripts to use in
        turn (the last one repeats), or a function from a `Request` to a script.
        """
        self._script, self._turns = script, {}
        return self

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _answer(self, request):
        self.requests.append(request)
        step = self._script
        while not isinstance(step, Raw):
            if isinstance(step, str):
                step = Raw(content=step)
            elif isinstance(step, dict):
                missing = {"error": {"message": f"The model {request.model} does not exist."}}
                step = step.get(request.model, Raw(status=404, body=missing))
            elif isinstance(step, list):
                with self._lock:
                    turn = self._turns.get(id(step), 0)
                    self._turns[id(step)] = turn + 1
                step = step[min(turn, len(step) - 1)]
            else:
                step = step(request)
        self._closed.wait(step.delay)
        return step


def _body(raw, request):
    if raw.body is not None:
        return raw.body
    if raw.status != 200:
        return {"error": {"message": raw.content or "Scripted failure."}}
    read = len(request.prompt) // 4 if raw.prompt_tokens is None else raw.prompt_tokens
    written = len(raw.content or "") // 4
    message = {"role": "assistant", "content": raw.content}
    for number, (name, arguments) in enumerate(raw.tool_calls):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"id": f"call_{len(request.body['messages'])}_{number}", "type": "function"}
        call["function"] = {"name": name, "arguments": text}
        message.setdefault("tool_calls", []).append(call)
    return {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": raw.finish_reason}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # clients under test time out and get killed
            super().handle()

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, self.headers, sent)
        raw = self.server.model._answer(request)
        if raw.status == 0:
            self.close_connection = True
            return
        body, kind = _body(raw, request), "text/html"
        if not isinstance(body, str | bytes):
            body, kind = json.dumps(body), "application/json"
        data = body.encode() if isinstance(body, str) else body
        self.send_response(raw.status)
        headers = {"Content-Type": kind, "Content-Length": len(data), **raw.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def llm():
    with ScriptedModel() as model:
        yield model
