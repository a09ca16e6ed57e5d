"""Run witcap from a checkout: `python cli.py --help`."""

from witcap.commands.main import main

if __name__ == "__main__":
    main()
