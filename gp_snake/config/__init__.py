"""Configs: reading users' YAML into checked settings, and writing settings back as YAML."""
