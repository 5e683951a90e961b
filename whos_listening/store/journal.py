"""Whether SQLite's write-ahead log is safe at a path.

The log needs memory shared between processes, which network drives and virtual machines' mounts only pretend
to give. There we use the slower rollback journal.
"""

import re
import sys
from pathlib import Path, PurePath

_UNSAFE = re.compile(
    r"nfs\d?|cifs|smb\w*|9p|virtiofs|fuse(\..+|blk)?|fakeowner|vboxsf|prl_fs|drvfs|afs|ceph|lustre|glusterfs|gpfs"
)
_WINDOWS_REMOTE_DRIVE = 4


def wal_is_safe(path: Path) -> bool:
    path = path.resolve()
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.windll.kernel32.GetDriveTypeW(path.anchor) != _WINDOWS_REMOTE_DRIVE)
    if sys.platform == "darwin":
        return not path.is_relative_to("/Volumes")
    try:
        return mount_allows_wal(path, Path("/proc/mounts").read_text("utf-8", "replace"))
    except OSError:
        return False


def mount_allows_wal(path: PurePath, mounts: str) -> bool:
    """Judge by a table in the form of /proc/mounts, where a later mount hides an earlier one."""
    deepest, kind = -1, "nfs"
    for line in mounts.splitlines():
        _, escaped, its_kind, *_ = line.split(" ")
        point = re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), escaped)
        if len(point) >= deepest and path.is_relative_to(point):
            deepest, kind = len(point), its_kind
    return not _UNSAFE.fullmatch(kind)
