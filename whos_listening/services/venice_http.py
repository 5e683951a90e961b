"""One JSON exchange with Venice: bounded in time and size, and never redirected, so the key stays put."""

import json
import queue
import threading
from dataclasses import dataclass
from typing import Any

from whos_listening.errors import NoAnswer

API = "https://api.venice.ai/api/v1"


class Refused(NoAnswer):
    """Venice answered with a status other than 200."""

    def __init__(self, status: int, retry_after: str) -> None:
        super().__init__(f"Venice answered {status}")
        self.status = status
        self.retry_after = retry_after


class Nonsense(NoAnswer):
    def __init__(self) -> None:
        super().__init__("the answer made no sense")


@dataclass(frozen=True)
class Limits:
    seconds: float
    size: int


def exchange(url: str, limits: Limits, *, body: object = None, key: str = "") -> Any:
    """GET, or POST `body`; the parsed reply. Raises NoAnswer, in words that hold nothing sent or received."""
    outcome: queue.SimpleQueue[bytes | NoAnswer] = queue.SimpleQueue()

    def attempt() -> None:
        try:
            outcome.put(_send(url, limits, body, key))
        except NoAnswer as failure:
            outcome.put(failure)
        except Exception as error:  # Its message may quote a header, and so the key.
            outcome.put(NoAnswer(f"Venice could not be reached ({type(error).__name__})"))

    # A socket's timeout covers neither the name lookup nor a reply that trickles in.
    threading.Thread(target=attempt, name="venice", daemon=True).start()
    try:
        reply = outcome.get(timeout=limits.seconds)
    except queue.Empty:
        raise NoAnswer("Venice did not answer in time") from None
    if isinstance(reply, NoAnswer):
        raise reply
    try:
        return json.loads(reply)
    except (ValueError, RecursionError):
        raise Nonsense from None


def _send(url: str, limits: Limits, body: object, key: str) -> bytes:
    import urllib.request  # Slow to import, and most gateways never call Venice.

    # Built by hand, this opener has no handler that would follow a redirect.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    if url.startswith("https:"):
        opener.add_handler(urllib.request.HTTPSHandler())
        opener.add_handler(urllib.request.ProxyHandler())
    headers = {"Accept": "application/json", "User-Agent": "whos-listening"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    if body is not None:
        headers["Content-Type"] = "application/json"
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), headers)
    with opener.open(request, timeout=limits.seconds + 1) as response:
        if response.status != 200:
            raise Refused(response.status, response.headers.get("Retry-After", ""))
        reply: bytes = response.read(limits.size + 1)
    if len(reply) > limits.size:
        raise NoAnswer("Venice's answer was too large")
    return reply
