"""A YAML file as nested text. The schema gives values their types, so `007` and `NO` stay names."""

from pathlib import Path
from typing import Any

import yaml

from iolopt.errors import InputError

NULLS = ("", "~", "null", "Null", "NULL")


class TextLoader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return {key: value for key, value in mapping.items() if value not in NULLS}


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), TextLoader)
    except OSError as error:
        raise InputError(f"Cannot read the configuration {path}: {error.strerror}. Check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: {error.problem}. Settings are written as 'key: value' and indented with spaces."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not readable text. Save it as UTF-8.") from None
    if content and not isinstance(content, dict):
        raise InputError(f"{path} must hold settings written as 'key: value', one to a line.")
    return content or {}
