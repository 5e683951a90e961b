"""A stateful GitHub on loopback: one repository behind the contents API, with its oddities and faults.

It is written from GitHub's documentation and from replies that others have published, not from traffic.
The `github` fixture starts one with an empty private repository:

    remote = github.remote()               # or github.sync_settings and github.token, for a gateway
    github.put(b"...")                     # someone else commits; github.file() is what is there now
    github.protected = True                # or private, read_only, secret, requests_left, rename(), ...
    github.inject(502, verb="PUT", applied=True)
    assert github.log() == [("GET", 304)]
"""

import base64
import hashlib
import json
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from wl_sync.remotes import open_remote, parse_address
from wl_sync.remotes.address import DEFAULT_PATH

INLINE_BYTES = 1024 * 1024
DROP = "drop"  # Close the connection without a reply.
HANG = "hang"  # Say nothing until `release()`, then drop.

_REPOSITORY_ID = 4711
_ROUTE = re.compile(r"/(?:repos/(?P<name>[^/]+/[^/]+)|repositories/(?P<id>\d+))(?P<below>/.*)?")


def git_sha(data):
    return hashlib.sha1(b"blob " + str(len(data)).encode() + b"\0" + data).hexdigest()


@dataclass
class Request:
    verb: str
    path: str
    query: dict
    headers: dict  # Names are lower case.
    body: dict | None
    status: int | str | None = None


@dataclass
class Answer:
    status: int | str
    body: object = None  # Bytes go as they are, anything else as JSON.
    headers: dict = field(default_factory=dict)


@dataclass
class Commit:
    branch: str
    path: str
    data: bytes | None
    message: str


@dataclass
class _Fault:
    verb: str | None
    path: str
    times: float
    act: Callable[[Request], Answer | None]


def _error(status, message, headers=None, **more):
    return Answer(status, {"message": message, "status": str(status), **more}, headers or {})


class GitHub:
    def __init__(self, *, prefix="", clock=time.time):
        self.repo = "ada/sync"
        self.token = "-".join(["made", "up", "for", "the", "simulator"])
        self.clock = clock
        self.private = True
        self.read_only = False
        self.protected = False
        self.secret = None  # Push protection turns down content that holds these bytes.
        self.token_expires = None  # The header's text, such as "2031-03-01 09:30:00 UTC".
        self.requests_left = 5000
        self.etag_is_sha = False  # GitHub's often is, but nothing may rely on it.
        self.stale_reads = 0  # So many reads get the version before the last commit.
        self.branches = {}  # Name -> path -> bytes. The first is the default; with none, it is empty.
        self.commits = []
        self.requests = []
        self._prefix = prefix
        self._former_names = set()
        self._blobs = {}
        self._previous = {}
        self._faults = []
        self._lock = threading.RLock()
        self._released = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.port = self._server.server_port
        self.api_url = f"http://127.0.0.1:{self.port}{prefix}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    @property
    def sync_settings(self):
        """The `sync` object of settings.json."""
        return {"repo": self.repo, "api_url": self.api_url}

    def address(self, **options):
        return parse_address(self.repo, api_url=self.api_url, **options)

    def remote(self, **options):
        return open_remote(self.address(**options), self.token)

    def file(self, path=DEFAULT_PATH, branch=None):
        return self.branches.get(branch or self._default_branch, {}).get(path)

    def put(self, data, path=DEFAULT_PATH, branch=None, message="edited by hand"):
        """Commit `data`, or with None delete the file. A new branch starts with no files."""
        with self._lock:
            branch = branch or self._default_branch
            files = self.branches.setdefault(branch, {})
            self._previous[branch, path] = files.pop(path, None)
            if data is not None:
                files[path] = self._blobs[git_sha(data)] = data
            self.commits.append(Commit(branch, path, data, message))

    def rename(self, repo):
        self._former_names.add(self.repo.lower())
        self.repo = repo

    def log(self):
        """(verb, status) of each request since the last call, which empties `requests`."""
        with self._lock:
            seen, self.requests = self.requests, []
        return [(request.verb, request.status) for request in seen]

    def inject(self, status, body=None, *, headers=None, verb=None, path="", times=1, applied=False):
        """Answer the next matching requests with a status, DROP or HANG. Text is GitHub's `message`.

        With `applied` the request takes effect first, as when only its reply is lost.
        """

        def act(request):
            if applied:
                self._serve(request)
            return Answer(status, {"message": body} if isinstance(body, str) else body, dict(headers or {}))

        self._faults.append(_Fault(verb, path, times, act))

    def before(self, verb, action, *, times=1):
        """Call `action` as the next such request arrives, to stage a race. It may use this server."""

        def act(_):
            action()

        self._faults.append(_Fault(verb, "", times, act))

    def release(self):
        """End every HANG."""
        self._released.set()

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            for fault in self._faults:
                if fault.times > 0 and fault.verb in (None, request.verb) and fault.path in request.path:
                    fault.times -= 1
                    break
            else:
                fault = None
        answer = (fault and fault.act(request)) or self._serve(request)
        request.status = answer.status
        if answer.status == HANG:
            self._released.wait()
        answer.headers = {"Date": formatdate(self.clock(), usegmt=True), **answer.headers}
        return answer

    @property
    def _default_branch(self):
        return next(iter(self.branches), "main")

    def _serve(self, request):
        with self._lock:
            if request.headers.get("authorization") not in (f"token {self.token}", f"Bearer {self.token}"):
                return _error(401, "Bad credentials")
            if self.requests_left <= 0:
                answer = _error(403, "API rate limit exceeded for user ID 1.")
            else:
                answer = self._route(request)
                self.requests_left -= answer.status != 304
            answer.headers |= {
                "X-RateLimit-Limit": "5000",
                "X-RateLimit-Remaining": str(self.requests_left),
                "X-RateLimit-Reset": str((int(self.clock()) // 3600 + 1) * 3600),
            }
            if self.token_expires:
                answer.headers["GitHub-Authentication-Token-Expiration"] = self.token_expires
            return answer

    def _route(self, request):
        route = request.path.startswith(self._prefix) and _ROUTE.fullmatch(request.path, len(self._prefix))
        if not route:
            return _error(404, "Not Found")
        name, below = (route["name"] or "").lower(), route["below"] or ""
        if name != self.repo.lower() and route["id"] != str(_REPOSITORY_ID):
            if name not in self._former_names:
                return _error(404, "Not Found")
            # The query is left off, the worst case for a client that follows blindly.
            moved = {"Location": f"{self.api_url}/repositories/{_REPOSITORY_ID}{below}"}
            return _error(301 if request.verb == "GET" else 307, "Moved Permanently", moved)
        match request.verb, unquote(below).split("/", 2)[1:]:
            case "GET", []:
                about = {"id": _REPOSITORY_ID, "full_name": self.repo, "private": self.private}
                return Answer(200, {**about, "default_branch": self._default_branch})
            case "GET", ["contents", path]:
                return self._get(request, path)
            case "PUT", ["contents", path]:
                return self._put(request.body, path)
            case "GET", ["git", blob] if (sha := blob.removeprefix("blobs/")) in self._blobs:
                return Answer(200, _encoded(self._blobs[sha]))
        return _error(404, "Not Found")

    def _get(self, request, path):
        branch = request.query.get("ref", self._default_branch)
        if not self.branches:
            return _error(404, "This repository is empty.")
        if branch not in self.branches:
            return _error(404, f"No commit found for the ref {branch}")
        if inside := [name for name in self.branches[branch] if name.startswith(f"{path}/")]:
            return Answer(200, [{"type": "file", "path": name} for name in inside])
        data = self.file(path, branch)
        if self.stale_reads:
            self.stale_reads -= 1
            data = self._previous.get((branch, path))
        if data is None:
            return _error(404, "Not Found")
        tag = f'"{git_sha(data) if self.etag_is_sha else hashlib.sha256(data).hexdigest()}"'
        headers = {"ETag": f"W/{tag}", "Cache-Control": "private, max-age=60, s-maxage=60"}
        if request.headers.get("if-none-match", "").removeprefix("W/") == tag:
            return Answer(304, None, headers)
        left_out = {"content": "", "encoding": "none"} if len(data) > INLINE_BYTES else {}
        entry = {"type": "file", "path": path, "download_url": f"https://raw.invalid/{path}?token=TEMPORARY"}
        return Answer(200, entry | _encoded(data) | left_out, headers)

    def _put(self, body, path):
        if self.read_only:
            needs = {"X-Accepted-GitHub-Permissions": "contents=write"}
            return _error(403, "Resource not accessible by personal access token", needs)
        if not body or not body.get("message") or "content" not in body:
            return _error(422, 'Invalid request.\n\n"content", "message" weren\'t supplied.')
        branch, data = body.get("branch", self._default_branch), base64.b64decode(body["content"])
        if self.branches and branch not in self.branches:
            return _error(404, f"Branch {branch} not found")
        old = self.file(path, branch)
        if old is not None and "sha" not in body:
            return _error(422, 'Invalid request.\n\n"sha" wasn\'t supplied.')
        if old is not None and body["sha"] != git_sha(old):  # With no file, any `sha` is ignored.
            return _error(409, f"{path} does not match {body['sha']}")
        if self.protected:
            return _error(409, "Could not update file: Changes must be made through a pull request.")
        if self.secret and self.secret in data:
            found = {"secret_scanning": {"bypass_placeholders": [{"placeholder_id": "1"}]}}
            return _error(
                409, "Repository rule violations found\n\nSecret detected in content\n\n", metadata=found
            )
        self.put(data, path, branch, body["message"])
        content = {"type": "file", "path": path, "sha": git_sha(data), "size": len(data)}
        author = {"name": "Ada", "email": "ada@example.invalid"}
        commit = {"sha": git_sha(b"%d" % len(self.commits)), "message": body["message"], "author": author}
        return Answer(201 if old is None else 200, {"content": content, "commit": commit})


def _encoded(data):
    content = base64.encodebytes(data).decode()
    return {"sha": git_sha(data), "size": len(data), "encoding": "base64", "content": content}


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(
            self.command, url.path, dict(parse_qsl(url.query)), headers, json.loads(sent or "null")
        )
        answer = self.server.github.answer(request)
        if answer.status in (DROP, HANG):
            return
        body = answer.body if answer.body is not None else b""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        standard = {"Content-Type": "application/json; charset=utf-8", "Content-Length": str(len(body))}
        with suppress(ConnectionError):  # The client may have given up.
            self.send_response_only(answer.status)
            for name, value in (standard | answer.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_PUT = do_POST = _handle

    def log_message(self, *_):
        pass
