"""Compare-and-swap under real contention: eight processes, one Gitea."""

import os
import subprocess
import sys

import pytest

from wl_sync import Engine, LocalReplica

pytestmark = pytest.mark.gitea

GATEWAYS, SAVES = 8, 10

# Syncs after every save. One that gives up is followed by another, as a gateway's next turn would start one.
GATEWAY = """
import os, sys
from wl_sync import Engine, LocalReplica, open_remote, parse_address
from wl_sync.errors import Conflict, Unreachable

name, saves, repo, api_url = sys.argv[1:]
remote = open_remote(parse_address(repo, api_url=api_url), os.environ["WHOS_LISTENING_SYNC_TOKEN"])
replica = LocalReplica(name=name)
for number in range(int(saves)):
    replica.add(f"Fact {number} from {name}")
    while True:
        try:
            if not Engine(remote=remote, replica=replica, name=name).sync().waiting:
                break
        except (Conflict, Unreachable) as error:
            print(error)
"""


def test_eight_gateways_lose_none_of_eighty_saves(gitea):
    """They start on an empty repository, and each stops at its last acknowledged save."""
    repo, names = gitea.new_repository(), [f"gateway-{number}" for number in range(GATEWAYS)]
    environment = {**os.environ, "WHOS_LISTENING_SYNC_TOKEN": gitea.token}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", GATEWAY, name, str(SAVES), repo, gitea.api_url], env=environment
        )
        for name in names
    ]
    try:
        assert [process.wait(600) for process in processes] == [0] * GATEWAYS
    finally:
        for process in processes:
            process.kill()

    newcomer = LocalReplica()
    Engine(remote=gitea.remote(repo), replica=newcomer).sync()
    expected = [f"Fact {number} from {name}" for name in names for number in range(SAVES)]
    assert sorted(record.text for record in newcomer.records()) == sorted(expected)
