"""Changing a user's YAML file, and leaving its comments and order as they are."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from iolopt.errors import InputError
from iolopt.settings.yaml_file import NULLS, read_yaml
from iolopt.whole_file import whole_file

# Settings as a configuration has them. Sections merge, and None deletes a key.
Changes = Mapping[str, Any]

TYPED = tuple(f"tag:yaml.org,2002:{kind}" for kind in ("int", "float", "bool", "timestamp"))


class TextResolver(VersionedResolver):
    """As in our reader, `007` and `NO` stay names."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        return self.DEFAULT_SCALAR_TAG if str(tag) in TYPED else tag


def merged(base: Mapping[str, Any], changes: Changes) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        else:
            own = result.get(key)
            result[key] = (
                merged(own if isinstance(own, Mapping) else {}, value) if isinstance(value, Mapping) else value
            )
    return result


def as_yaml(values: Changes) -> str:
    return _edited("", values)


def change_file(path: Path, changes: Changes) -> None:
    """Whole or not at all. A file that does not exist is made."""
    path = path.resolve()
    written, before = (path.read_bytes(), read_yaml(path)) if path.exists() else (b"", {})
    try:
        text = _edited(written, changes)
    except YAMLError:
        text = ""
    # Only a file that reads back as intended replaces the user's.
    replace_file(
        path, text.replace("\n", "\r\n") if b"\r" in written else text, merged(before, _as_text(changes)), changes
    )


def replace_file(path: Path, text: str, meant: Changes | None = None, changes: Changes | None = None) -> None:
    with whole_file(path) as new:
        new.write_text(text, encoding="utf-8", newline="")
        if meant is not None and read_yaml(new) != meant:
            raise InputError(
                f"{path.name} cannot be edited safely, as when its entries share an anchor. It is unchanged. "
                f"Add this by hand:\n{as_yaml(changes or {})}"
            )


def _edited(written: bytes | str, changes: Changes) -> str:
    yaml = YAML()
    yaml.Resolver, yaml.preserve_quotes, yaml.width = TextResolver, True, 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    # A file of comments alone has no document to hang them on.
    if (document := yaml.load(written)) is None:
        comments = written.decode("utf-8-sig") if isinstance(written, bytes) else written
        document, out = CommentedMap(), io.StringIO(newline=None)
        out.write(comments + "\n" * bool(comments.strip() and not comments.endswith("\n")))
    else:
        out = io.StringIO(newline=None)
    _apply(document, _as_text(changes))
    yaml.dump(document, out)
    return out.getvalue()


def _apply(section: CommentedMap, changes: Changes) -> None:
    for key, value in changes.items():
        if value is None:
            section.pop(key, None)
        elif isinstance(value, Mapping) and isinstance(own := section.get(key), CommentedMap):
            _apply(own, value)
            if any(isinstance(inner, Mapping) for inner in value.values()):
                own.fa.set_block_style()
        else:
            section[_node(key)] = _node(value)


def _node(value: Any) -> Any:
    """Lists and the innermost sections take one line."""
    if isinstance(value, str):
        return DoubleQuotedScalarString(value) if value in NULLS or not value.isprintable() else value
    node: Any
    if isinstance(value, Mapping):
        node = CommentedMap({_node(key): _node(own) for key, own in value.items() if own is not None})
        flat = all(isinstance(own, str) for own in value.values()) or list(value) == ["aliases"]
    else:
        node, flat = CommentedSeq(map(_node, value)), True
    if flat:
        node.fa.set_flow_style()
    return node


def _as_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_text(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_text, value))
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
