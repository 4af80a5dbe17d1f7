"""The board-game application: its store, its server and its page. Needs the extra `web`."""
