"""The server's side of the board games: `routes` > `referee` > `store`."""
