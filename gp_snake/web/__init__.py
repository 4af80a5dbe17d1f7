"""The local server of the Snake page and the board-game page. It needs the extra `web`."""
