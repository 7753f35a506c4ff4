"""Makers of inputs. Each takes a folder to fill and a seed."""
