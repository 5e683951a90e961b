"""What the engine may assume of every remote."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import pytest

from wl_sync.errors import Conflict, Refused
from wl_sync.remotes import Snapshot, open_remote, parse_address
from wl_sync.remotes.base import blob_sha


@pytest.fixture(params=["folder", "github", pytest.param("gitea", marks=pytest.mark.gitea)])
def connect(request, tmp_path):
    """Opens a new remote on one empty place each time it is called, as another process would."""
    if request.param == "folder":
        return lambda **options: open_remote(parse_address(str(tmp_path), **options))
    host = request.getfixturevalue(request.param)
    if request.param == "github":
        return host.remote
    repo = host.new_repository()
    return lambda **options: host.remote(repo, **options)


def test_a_new_place_has_no_file(connect):
    """An empty repository or folder is an empty start, not an error."""
    assert connect().read() == Snapshot(b"", None)


def test_a_file_is_absent_beside_others(connect):
    """Other files in the place are neither read nor touched."""
    connect(path="README.md").write(b"Notes", None, "start")
    assert connect().read() == Snapshot(b"", None)

    connect().write(b"ours", None, "create")

    assert connect(path="README.md").read().data == b"Notes"


@pytest.mark.parametrize(
    "data",
    [b"", '\ufeff{"ภาษา": "é"}\r\n'.encode(), bytes(range(256)), random.Random(0).randbytes(1_500_000)],
    ids=["empty", "BOM and CRLF", "binary", "over 1 MB"],
)
def test_bytes_come_back_exactly(connect, data):
    """What is written is read back unchanged, under Git's name for it."""
    written = connect().write(data, None, "create")
    read = connect().read()
    assert (read.data, read.sha) == (written.data, written.sha) == (data, blob_sha(data))


@pytest.mark.parametrize("path", ["top.json", "a b/ä#%20&+/{x}.json"])
def test_a_path_is_only_a_path(connect, path):
    """Characters that mean something in a URL name the file like any others."""
    connect(path=path).write(b"one", None, "create")
    assert connect(path=path).read().data == b"one"
    assert connect().read().sha is None


def test_an_unchanged_file_is_not_sent_again(connect):
    """A tag from one process holds in the next, until the file changes."""
    first = connect().write(b"one", None, "create")
    etag = connect().read().etag
    assert connect().read(etag) is None

    connect().write(b"two", first.sha, "update")

    assert connect().read(etag).data == b"two"


def test_the_tag_of_a_write_hides_no_later_change(connect):
    """Reading with the tag that a write gave still brings the next writer's version."""
    ours = connect().write(b"one", None, "create")
    connect().write(b"two", ours.sha, "update")
    assert connect().read(ours.etag).data == b"two"


@pytest.mark.parametrize("etag", ["", "*", "one\r\ntwo", '"é"'])
def test_a_damaged_tag_costs_only_a_full_read(connect, etag):
    """State that was edited or cut cannot stop reads, or make a file look unchanged."""
    connect().write(b"one", None, "create")
    assert connect().read(etag).data == b"one"


def test_a_stale_write_is_a_conflict(connect):
    """A writer that missed a version overwrites nothing."""
    old = connect().write(b"one", None, "create")
    connect().write(b"two", old.sha, "update")
    with pytest.raises(Conflict):
        connect().write(b"late", old.sha, "update")
    assert connect().read().data == b"two"


def test_creating_twice_is_a_conflict(connect):
    """The loser of a race to create the file overwrites nothing."""
    connect().write(b"one", None, "create")
    with pytest.raises(Conflict):
        connect().write(b"late", None, "create")
    assert connect().read().data == b"one"


@pytest.mark.parametrize("start", [None, b"start"], ids=["create", "update"])
def test_one_of_simultaneous_writers_wins(connect, start):
    """Of four writes against one version exactly one succeeds, and that one is the file."""
    sha = start and connect().write(start, None, "create").sha
    together = Barrier(4)

    def attempt(number):
        remote = connect()
        together.wait()
        with suppress(Conflict):
            return remote.write(b"writer %d" % number, sha, "race").data

    with ThreadPoolExecutor(4) as pool:
        winners = [data for data in pool.map(attempt, range(4)) if data]
    assert winners == [connect().read().data]


def test_a_folder_in_the_files_place_is_refused(connect):
    """It is named as what it is, and not taken for an absent file."""
    connect().write(b"one", None, "create")
    with pytest.raises(Refused, match="not a file"):
        connect(path="whos-listening").read()
    assert connect().read().data == b"one"


def test_a_private_place_says_so(connect):
    """Nothing holds back writes to a private repository or a folder."""
    assert connect().info().public is False


def test_identity_follows_the_file(connect):
    """Two remotes on one file share an identity, and two files never do."""
    assert connect().identity == connect().identity != connect(path="other.json").identity
