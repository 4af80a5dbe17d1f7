"""Chess, and networks that learn human moves. All of it needs the extra `chess`."""
