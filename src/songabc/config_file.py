"""Reading a config file, and refusing what YAML would silently misread."""

import re
from pathlib import Path
from typing import Any

import yaml

from songabc import checks
from songabc.errors import SongabcError

AMBIGUOUS = {
    re.compile(r"0\d+"): "YAML drops the leading zero, and may read it as octal. Put a label in quotes",
    re.compile(r"[1-9]\d{0,2}\.000"): "it may or may not mean thousands. Write it without the point",
    re.compile(r"\d+(:\d\d)+"): "YAML reads it as a number in base 60. Write one number",
    re.compile(r"yes|no|on|off", re.IGNORECASE): "YAML reads it as true or false. Write that, or put a label in quotes",
}


def read_config_file(path: str | Path) -> dict[str, Any]:
    try:
        contents = (path := Path(path)).read_bytes()
        _check(yaml.compose(contents, yaml.SafeLoader), path)
        return checks.mapping(yaml.safe_load(contents), f"The config {path}")
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise SongabcError(f"Cannot read the config {path}: {error}") from None


def _check(node: yaml.Node | None, path: Path) -> None:
    if isinstance(node, yaml.MappingNode):
        seen = []
        for key, value in node.value:
            if key.value in seen:
                raise SongabcError(f"{path}, line {key.start_mark.line + 1}: {key.value!r} is given twice.")
            seen.append(key.value)
            _check(value, path)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check(item, path)
    elif isinstance(node, yaml.ScalarNode) and not node.style:
        for pattern, reason in AMBIGUOUS.items():
            if pattern.fullmatch(node.value):
                raise SongabcError(f"{path}, line {node.start_mark.line + 1}: {node.value} is ambiguous: {reason}.")
