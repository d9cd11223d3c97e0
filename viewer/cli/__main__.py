"""How the window starts a command in a process of its own."""

from . import main

main()
