"""`python -m graphplan` is the `graphplan` command."""

from graphplan.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
