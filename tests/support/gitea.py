"""A real Gitea on loopback, in a scratch folder, from the installation that `make test-gitea` makes."""

import getpass
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import requests

from wl_sync.remotes import open_remote, parse_address

INSTALLATION = Path(__file__).parents[2] / ".tools" / "gitea"
OWNER = "tester"

_CONFIG = """\
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = {work}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[log]
LEVEL = Warn
"""
_SWITCHED_OFF = ("cron.update_checker", "mirror", "actions", "packages", "mailer")


class Gitea:
    def __init__(self, api_url, token, read_only_token):
        self.api_url = api_url
        self.token = token
        self.read_only_token = read_only_token
        self._numbers = itertools.count(1)

    def call(self, verb, path, **body):
        """What an owner would do in the web interface."""
        with _session() as session:
            headers = {"Authorization": f"token {self.token}"}
            reply = session.request(verb, self.api_url + path, json=body or None, headers=headers, timeout=60)
        reply.raise_for_status()
        return reply.json() if reply.content else None

    def new_repository(self, **options):
        """`owner/name` of a new repository, private and empty unless told otherwise."""
        options = {"name": f"sync-{next(self._numbers)}", "private": True, **options}
        return self.call("POST", "/user/repos", **options)["full_name"]

    def remote(self, repo, token=None, **options):
        return open_remote(parse_address(repo, api_url=self.api_url, **options), token or self.token)


@contextmanager
def running_gitea():
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gitea-"))).resolve()
        port = _free_port()
        program, options = _prepare(work, port)

        def gitea(*words):
            done = subprocess.run([program, *words], capture_output=True, text=True, check=False, **options)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout.strip()

        def token(name, scopes):
            words = ["--username", OWNER, "--token-name", name, "--scopes", scopes, "--raw"]
            return gitea("admin", "user", "generate-access-token", *words).splitlines()[-1]

        gitea("migrate")
        account = ["--username", OWNER, "--email", f"{OWNER}@example.invalid", "--random-password"]
        gitea("admin", "user", "create", *account, "--must-change-password=false")
        tokens = token("rw", "write:repository,write:user"), token("ro", "read:repository")

        log = stack.enter_context((work / "web.log").open("w"))
        server = subprocess.Popen([program, "web"], stdout=log, stderr=log, **options)
        stack.callback(_stop, server)
        _wait_until_ready(server, f"http://127.0.0.1:{port}", work / "web.log")
        yield Gitea(f"http://127.0.0.1:{port}/api/v1", *tokens)


def _prepare(work, port):
    """The program, and how to run it. Gitea refuses root, so root runs it as `nobody`."""
    assert (INSTALLATION / "bin" / "gitea").exists(), "Gitea is not installed: run `make test-gitea`."
    user, installation, account = getpass.getuser(), INSTALLATION, {}
    if os.geteuid() == 0:
        import pwd

        nobody = pwd.getpwnam("nobody")
        user, account = nobody.pw_name, {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        if not all(folder.stat().st_mode & 0o001 for folder in (INSTALLATION, *INSTALLATION.parents)):
            # Such as a checkout under /root. The copy then uses the system's git.
            installation = work / "installation"
            (installation / "bin").mkdir(parents=True)
            shutil.copy(INSTALLATION / "bin" / "gitea", installation / "bin")

    config = work / "custom" / "conf" / "app.ini"
    config.parent.mkdir(parents=True)
    switches = "".join(f"[{section}]\nENABLED = false\n" for section in _SWITCHED_OFF)
    config.write_text(_CONFIG.format(user=user, port=port, work=work) + switches)
    if account:
        for path in (work, *work.rglob("*")):
            os.chown(path, account["user"], account["group"])
    search = f"{installation / 'bin'}{os.pathsep}{os.defpath}"
    environment = {"GITEA_WORK_DIR": str(work), "HOME": str(work), "USER": user, "PATH": search}
    return str(installation / "bin" / "gitea"), {"env": environment, "cwd": work, **account}


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _session():
    session = requests.Session()
    session.trust_env = False
    return session


def _wait_until_ready(server, url, log):
    deadline = time.monotonic() + 120
    with _session() as session:
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if session.get(f"{url}/api/healthz", timeout=5).ok:
                    return
            time.sleep(0.1)
    raise AssertionError(f"Gitea did not start:\n{log.read_text()}")


def _stop(server):
    server.terminate()
    try:
        server.wait(20)
    except subprocess.TimeoutExpired:
        server.kill()
        server.wait()
