"""`python -m witcap`."""

from witcap.commands.main import main

if __name__ == "__main__":
    main()
