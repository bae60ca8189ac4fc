"""One module for each command, which `app.COMMANDS` lists."""
