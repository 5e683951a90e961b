"""Setup's offer of sync."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from whos_listening.commands import prompts
from whos_listening.memory import exchange, small_files, sync
from whos_listening.memory.configuration import SETTINGS_FILE, load_settings
from whos_listening.memory.gateway import Gateway
from whos_listening.memory.hermes_config import section
from whos_listening.memory.small_files import replace_file
from whos_listening.policy.jsonfile import read_object
from whos_listening.policy.settings import KEY_SECRET, TOKEN_SECRET
from whos_listening.policy.terms import PERSONAL
from wl_sync.errors import MissingDependency, SyncError
from wl_sync.keys import generate_key, parse_key
from wl_sync.remotes import open_remote, parse_address

SECRETS_FILE = ".env"

T = TypeVar("T")


def offer(gateway: Gateway) -> list[str]:
    """Returns what to say at the end. Nothing is written until every answer is in."""
    if PERSONAL in sync.remotes(gateway):
        return []
    if not prompts.agree("Sync Shared memories with your other gateways?", default=False):
        return []
    repo, address = _until_valid("A private GitHub repository (owner/name), or a folder:", parse_address)
    secrets = {}
    if address.needs_token and not gateway.secret(TOKEN_SECRET):
        question = "A token for that repository alone, with Contents: read and write (hidden):"
        secrets[TOKEN_SECRET], _ = _until_valid(
            question, lambda token: open_remote(address, token), secret=True
        )
    name = prompts.ask("A name for this gateway, such as laptop (optional):")
    if not gateway.secret(KEY_SECRET) and prompts.agree(
        "Seal the file, so that its host cannot read or forge it?", default=True
    ):
        secrets[KEY_SECRET] = _key()
    _keep_secrets(gateway.home / SECRETS_FILE, secrets)
    _keep_settings(gateway.folder / SETTINGS_FILE, {"repo": repo} | ({"name": name} if name else {}))
    settings = load_settings(gateway.folder, None)
    try:
        exchange.sync_now(
            replace(gateway, settings=settings, secret=lambda n: secrets.get(n) or gateway.secret(n)),
            PERSONAL,
        )
    except SyncError as error:
        return [f"Sync is set up, but did not run. {error}", "Then try: hermes whos-listening sync"]
    return ["Sync is on. See how it stands with: hermes whos-listening sync status"]


def _key() -> str:
    question = "Paste the key of your other gateways, or press Enter if this is the first (hidden):"
    _, key = _until_valid(question, lambda line: parse_key(line) if line else None, secret=True)
    if key is None:
        key = generate_key()
        prompts.say(
            "Your other gateways need this key. Keep a copy, since it cannot be recovered:", key.encode()
        )
    return key.encode()


def _until_valid(question: str, parse: Callable[[str], T], *, secret: bool = False) -> tuple[str, T]:
    while True:
        answer = prompts.ask(question, secret=secret)
        try:
            return answer, parse(answer)
        except MissingDependency:
            raise
        except SyncError as error:
            prompts.say(str(error))


def _keep_secrets(path: Path, secrets: Mapping[str, str]) -> None:
    """Where Hermes keeps its own. The other lines stay byte for byte."""
    if not secrets:
        return
    ours = re.compile(rb"\s*(?:export\s+)?(?:%b)\s*=" % "|".join(secrets).encode())
    lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
    kept = b"".join(line for line in lines if not ours.match(line))
    added = "".join(f"{name}={value}\n" for name, value in secrets.items()).encode()
    replace_file(path, kept + (b"\n" if kept and not kept.endswith(b"\n") else b"") + added)


def _keep_settings(path: Path, chosen: Mapping[str, str]) -> None:
    data = small_files.read(path)
    values = dict(read_object(data, path.name).values) if data else {}
    values["sync"] = {**section(values, "sync"), **chosen}
    replace_file(path, (json.dumps(values, ensure_ascii=False, indent=2) + "\n").encode())
