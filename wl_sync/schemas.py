"""The JSON Schemas of the sync file. A wheel has them inside the package, a checkout beside it."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from wl_sync.dependencies import require

__all__ = ["load_schema", "misfits"]

_PACKAGE = Path(__file__).parent


def load_schema(version: int) -> dict[str, Any]:
    name = f"schemas/sync-v{version}.json"
    path = _PACKAGE / name if (_PACKAGE / name).is_file() else _PACKAGE.parent / name
    schema: dict[str, Any] = json.loads(path.read_bytes())
    return schema


def misfits(value: object, version: int, definition: str) -> set[str | None]:
    """The fields of `value` that break one of the schema's definitions; None is the value as a whole.

    Only names come out, because the library's own messages quote the record, text and all.
    """
    fields: set[str | None] = set()
    for error in _validator(version, definition).iter_errors(value):
        if error.path:
            fields.add(error.path[0])
        elif error.validator == "required":
            fields.update(name for name in error.validator_value if name not in error.instance)
        else:
            fields.add(None)
    return fields


@cache
def _validator(version: int, definition: str) -> Any:
    return require("jsonschema").Draft202012Validator(load_schema(version)["$defs"][definition])
