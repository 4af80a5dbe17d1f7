"""The server's side of the board games: `routes` calls `referee`, which calls `store`."""
