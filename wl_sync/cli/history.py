"""What no honest sync does between one version of a file and a later one."""

from collections.abc import Iterator

from wl_sync.cli.source import Contents
from wl_sync.document import Document
from wl_sync.faults import Fault
from wl_sync.sealing import Envelope


def regressions(base: Contents, now: Contents) -> Iterator[Fault]:
    """The faults, without lines. Records are compared only if both versions could be read."""
    if base.envelope and not now.envelope:
        yield Fault(None, "version", None, "the file was sealed and is now plain")
    elif base.envelope and now.envelope:
        yield from _of_envelopes(base.envelope, now.envelope)
    if base.document and now.document:
        yield from _of_records(base.document, now.document)


def succeeds(now: Envelope, base: Envelope) -> bool:
    """Whether `now` says that the key of `base` was retired."""
    return any(notice.key_id == base.key_id for notice in now.retired)


def _of_envelopes(base: Envelope, now: Envelope) -> Iterator[Fault]:
    if now.domain != base.domain:
        yield Fault(None, "domain", None, f"the domain changed from {base.domain} to {now.domain}")
    if now.serial < base.serial:
        yield Fault(None, "serial", None, f"the serial fell from {base.serial} to {now.serial}")
    elif now.serial == base.serial and now != base:
        yield Fault(None, "serial", None, f"the file changed, but its serial is still {now.serial}")


def _of_records(base: Document, now: Document) -> Iterator[Fault]:
    for uid, before in base.records.items():
        after = now.records.get(uid)
        if after is None:
            yield Fault(uid, "record", None, "the record was dropped")
            continue
        if after.order < before.order:
            yield Fault(uid, "order", None, "the order went back")
        elif before.beats(after):
            yield Fault(uid, "status", None, f"{before.status} became {after.status} without a higher order")
        if before.active and after.active and before.text != after.text:
            yield Fault(uid, "text", None, "the text changed under one uid")
        elif before.fingerprint != after.fingerprint:
            yield Fault(uid, "fingerprint", None, "the fingerprint changed under one uid")
