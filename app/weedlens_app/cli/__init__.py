"""One module a command. Each imports its heavy libraries inside the command, to keep start-up short."""
