"""What all saved models share: JSON with a format, its version and a checksum."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skillfit.errors import InputError
from skillfit.read.limits import MODEL_FILE_BYTES, check_limit
from skillfit.read.stored import reading


def checksum(content: Mapping[str, Any]) -> str:
    """Of the content and not its layout, so that re-indenting the file does no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@contextmanager
def saved_json(
    path: Path, kind: str, newest: int, advice: str, signed: str | None = None
) -> Iterator[dict[str, Any]]:
    """Yield a document of format `kind`. If the block cannot make sense of it, it is damaged.

    The checksum is of the key `signed`, or else of all other keys.
    """
    with reading(str(path)):
        check_limit(path.name, path.stat().st_size, MODEL_FILE_BYTES, "bytes", advice)
        data = path.read_bytes()
    try:
        document = json.loads(data)
        if document["format"] != kind:
            raise ValueError("another format")
        if document["format_version"] > newest:
            raise InputError(f"{path.name} was made by a newer skillfit; upgrade skillfit.")
        if document.pop("sha256") != checksum(document[signed] if signed else document):
            raise InputError(f"{path.name} is damaged: its checksum does not match; {advice}.")
        yield document
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path.name} is damaged, or is no saved model; {advice}.") from error
