"""`python -m dsdlkit`."""

from dsdlkit.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
