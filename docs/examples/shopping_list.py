"""A shopping list that several machines share through a folder: a wl_sync client with no Hermes in it.

python shopping_list.py FOLDER STATE_FILE [add ITEM | bought ITEM]

Save a write key from `wl-sync keygen` as shopping.key beside STATE_FILE, and the list is sealed.
"""

import sys
from pathlib import Path

from wl_sync import Engine, LocalReplica, SyncError, open_remote, parse_address, parse_key


def main(folder: str, state_file: str, verb: str = "", item: str = "") -> None:
    key_file = Path(state_file).with_name("shopping.key")
    replica = LocalReplica(state_file, name=Path(state_file).stem)
    engine = Engine(
        remote=open_remote(parse_address(str(Path(folder).absolute()), path="shopping.json")),
        replica=replica,
        domain="shopping",
        key=parse_key(key_file.read_text(encoding="utf-8")) if key_file.exists() else None,
    )

    # A change is saved here first. If the sync fails, the next one sends it.
    if verb == "add":
        replica.add(item)
    elif verb == "bought":
        for record in replica.records():
            if record.text == item:
                replica.forget(record.uid)
    outcome = engine.sync()

    for record in replica.records():
        print(f"{record.text!r} from {record.origin}")
    if outcome.hold:
        print(outcome.hold.reason, outcome.hold.fix, file=sys.stderr)


if __name__ == "__main__":
    if sys.argv[3:4] not in ([], ["add"], ["bought"]) or len(sys.argv) not in (3, 5):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except SyncError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
