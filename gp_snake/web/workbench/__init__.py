"""The server's side of the Snake page: runs and studies, a playground, and starting runs."""
