"""Configs: from YAML as people write it to checked settings, and back."""

from gp_snake.lab.config.layers import Draft, shipped_configs
from gp_snake.lab.config.loading import checked, load_config, parse_rules, to_yaml
from gp_snake.lab.config.schema import CUSTOM, Config

__all__ = [
    "CUSTOM",
    "Config",
    "Draft",
    "checked",
    "load_config",
    "parse_rules",
    "shipped_configs",
    "to_yaml",
]
