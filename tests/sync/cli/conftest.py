import json
from dataclasses import dataclass

import pytest

from wl_sync.cli import main


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def wl_sync(capsys, monkeypatch, tmp_path):
    """Runs the command in a scratch folder, with only the secrets that the call names."""
    monkeypatch.chdir(tmp_path)

    def run(*words, **secrets):
        for name in ("key", "new_key", "token"):
            value = secrets.get(name, "")
            line = value if isinstance(value, str) else value.encode()
            monkeypatch.setenv(f"WHOS_LISTENING_SYNC_{name.upper()}", line)
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        done = Run(status, *capsys.readouterr())
        assert "unexpected" not in done.out + done.err
        return done

    return run
