"""Venice on loopback: its model list and its decisions endpoint, as its documentation describes them."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

MODELS = {
    "clef-api": "private",
    "jev-latest": "anonymized",
    "qwen3-235b": "private",
    "claude-opus": "anonymized",
}
REQUESTS_A_MINUTE = 100
LOCK_OUT_AFTER = 50


@dataclass
class Request:
    verb: str
    path: str
    headers: dict
    body: object


@dataclass
class Answer:
    status: int
    body: object
    headers: dict | None = None
    hang: bool = False  # send the head, then never the body


class Venice:
    """Time stands still here: every request falls in the same minute."""

    def __init__(self):
        self.key = uuid4().hex
        self.models = dict(MODELS)
        self.requests = []
        self.faults = []  # Answers to give first, one a request
        self.same = {}  # a new text: the text that the judge takes it for, and how sure it is
        self.on_decision = lambda: None
        self.refusals = 0
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.venice = self
        self.api = f"http://127.0.0.1:{self._server.server_port}/api/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def decisions(self):
        return [request for request in self.requests if request.verb == "POST"]

    def answer(self, request):
        self.requests.append(request)
        if self.faults:
            return self.faults.pop(0)
        if (request.verb, request.path) == ("GET", "/api/v1/models?type=all"):
            data = [{"id": id, "model_spec": {"privacy": label}} for id, label in self.models.items()]
            return Answer(200, {"object": "list", "data": data})
        answer = self._decide(request) if request.path == "/api/v1/decisions" else Answer(404, {})
        self.refusals += answer.status >= 400
        return answer

    def _decide(self, request):
        body = request.body
        if self.refusals >= LOCK_OUT_AFTER or len(self.decisions) > REQUESTS_A_MINUTE:
            return Answer(429, {"error": "Too many requests"}, {"Retry-After": "30"})
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return Answer(401, {"error": "Authentication failed"})
        if set(body) != {"model", "state", "questions"} or body["model"] not in self.models:
            return Answer(400, {"error": "Invalid request"})
        if any(
            set(question) != {"type", "instructions", "criteria"} for question in body["questions"].values()
        ):
            return Answer(400, {"error": "Invalid request"})
        self.on_decision()
        answers = {id: self._choose(body["state"], q["criteria"]) for id, q in body["questions"].items()}
        usage = {"input_tokens": 300, "output_tokens": 1}
        return Answer(200, {"model": body["model"], "answers": answers, "usage": usage})

    def _choose(self, state, options):
        twin, sure = self.same.get(state["new_memory"], (None, 1))
        choice = next((each["id"] for each in state["existing_memories"] if each["text"] == twin), "none")
        odds = dict.fromkeys(options, 0) | {"none": 1 - sure} | {choice: sure}
        return {"type": "choice", "choice": choice, "probabilities": odds, "confidence": 0.99}


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        venice = self.server.venice
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = venice.answer(
            Request(self.command, self.path, dict(self.headers), sent and json.loads(sent))
        )
        data = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(data), **(answer.headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if answer.hang:
            venice.closing.wait()
        else:
            self.wfile.write(data)

    do_GET = do_POST = _handle

    def log_message(self, *_):
        pass
