"""Compiles JSON Schemas into validators, dataclasses, types and reference pages."""
