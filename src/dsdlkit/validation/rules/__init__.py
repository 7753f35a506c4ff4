"""The rules that JSON Schema cannot state: on files, pixels and agreement between fields."""
