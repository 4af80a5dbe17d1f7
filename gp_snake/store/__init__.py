"""What runs and studies keep on disk, and the one reader of it. Nothing here runs a user's code."""
