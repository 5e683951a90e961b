"""What is particular to Gitea, against a real one."""

import random
from datetime import UTC, datetime, timedelta

import pytest
import vcr

from wl_sync.errors import Conflict, Refused
from wl_sync.remotes.address import DEFAULT_PATH

pytestmark = pytest.mark.gitea


@pytest.fixture
def repo(gitea):
    return gitea.new_repository(auto_init=True, default_branch="main")


def test_an_idle_read_is_one_304(gitea, repo, tmp_path):
    """Straight after a write, and from a new process, too."""
    etag = gitea.remote(repo).write(b"one", None, "create").etag
    with vcr.use_cassette(tmp_path / "idle.yaml", filter_headers=["authorization"]) as traffic:
        assert gitea.remote(repo).read(etag) is None
    assert [reply["status"]["code"] for reply in traffic.responses] == [304]


def test_a_file_too_large_to_come_inline(gitea, repo):
    """Past 10 MB Gitea leaves the content out, and it is fetched raw."""
    data = random.Random(0).randbytes(11_000_000)
    gitea.remote(repo).write(data, None, "create")
    assert gitea.remote(repo).read().data == data


def test_a_branch_is_kept_apart(gitea, repo):
    """Reads and writes stay on the chosen branch, slashes and all."""
    gitea.call("POST", f"/repos/{repo}/branches", new_branch_name="sync/home")
    remote = gitea.remote(repo, branch="sync/home")
    assert remote.read().sha is None

    written = remote.write(b"one", None, "create")

    assert remote.read().data == b"one"
    assert remote.read(written.etag) is None
    assert gitea.remote(repo).read().sha is None


def test_a_branch_in_an_empty_repository_is_created(gitea):
    """With nothing to branch from, the first write makes the branch."""
    remote = gitea.remote(gitea.new_repository(), branch="sync")
    assert remote.read().sha is None
    remote.write(b"one", None, "create")
    assert remote.read().data == b"one"


def test_a_missing_branch_is_not_an_empty_start(gitea, repo):
    """Nor is the default branch read in its place, even with that file's tag."""
    etag = gitea.remote(repo).write(b"one", None, "create").etag
    for tag in (None, etag):
        with pytest.raises(Refused, match="has no branch typo"):
            gitea.remote(repo, branch="typo").read(tag)


def test_a_missing_repository_is_not_an_empty_start(gitea):
    """The same 404 is told apart by asking for the repository."""
    with pytest.raises(Refused, match="no repository tester/typo"):
        gitea.remote("tester/typo").read()


def test_a_deleted_file_is_noticed(gitea, repo):
    """A write against the deleted version is a conflict, and the next read finds no file."""
    remote = gitea.remote(repo)
    old = remote.write(b"one", None, "create")
    gitea.call("DELETE", f"/repos/{repo}/contents/{DEFAULT_PATH}", sha=old.sha)
    with pytest.raises(Conflict):
        remote.write(b"two", old.sha, "update")
    assert remote.read(old.etag).sha is None


def test_a_renamed_repository_is_followed(gitea, repo):
    """Reads and writes by the old name reach it, on the same branch."""
    gitea.call("POST", f"/repos/{repo}/branches", new_branch_name="sync")
    old = gitea.remote(repo, branch="sync").write(b"one", None, "create")
    renamed = gitea.call("PATCH", f"/repos/{repo}", name=f"{repo.split('/')[1]}-new")["full_name"]

    assert gitea.remote(repo, branch="sync").read().data == b"one"
    gitea.remote(repo, branch="sync").write(b"two", old.sha, "update")

    assert gitea.remote(renamed, branch="sync").read().data == b"two"


def test_a_protected_branch_is_named(gitea, repo):
    """It is a refusal, not a race, and nothing is written."""
    gitea.call("POST", f"/repos/{repo}/branch_protections", rule_name="main")
    with pytest.raises(Refused, match="protected"):
        gitea.remote(repo).write(b"one", None, "create")
    assert gitea.remote(repo).read().sha is None


def test_an_archived_repository_is_named(gitea, repo):
    """It is a refusal, not a race, and nothing is written."""
    gitea.call("PATCH", f"/repos/{repo}", archived=True)
    with pytest.raises(Refused, match="archived"):
        gitea.remote(repo).write(b"one", None, "create")
    assert gitea.remote(repo).read().sha is None


def test_a_read_only_token_reads_and_is_told_what_it_lacks(gitea, repo):
    """The message names the scope to add."""
    remote = gitea.remote(repo, gitea.read_only_token)
    with pytest.raises(Refused, match="write:repository"):
        remote.write(b"one", None, "create")
    assert remote.read().sha is None


def test_a_bad_token_is_refused_and_not_shown(gitea, repo):
    """Gitea repeats the token in its own message; ours does not."""
    wrong = "0" * 40
    with pytest.raises(Refused, match="refused the token") as refusal:
        gitea.remote(repo, wrong).read()
    assert wrong not in str(refusal.value)
    assert refusal.value.cool_down > 0


def test_a_public_repository_and_the_clock_are_reported(gitea):
    """Gitea has a clock, and no rate limit or token expiry."""
    info = gitea.remote(gitea.new_repository(private=False)).info()
    assert info.public
    assert abs(info.clock - datetime.now(UTC)) < timedelta(minutes=1)
    assert info.requests_left is info.token_expires is None
