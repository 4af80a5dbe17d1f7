"""Chess, and networks that learn human moves. This package needs the extra `chess`."""
