"""Reading a YAML file that a person typed, in which a repeated key is a slip."""

from typing import Any

import yaml


class RepeatedKey(yaml.YAMLError):
    """Its text has the line and the key, and no value."""


class UniqueKeyLoader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would keep the last in silence."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise RepeatedKey(f"line {key.start_mark.line + 1}: {name} is repeated.")
            seen.add(name)
        return node
