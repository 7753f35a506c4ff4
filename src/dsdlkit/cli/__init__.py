"""The command line. Each command is a module with `EXAMPLE`, `configure` and `run`."""
