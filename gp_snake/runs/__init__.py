"""One run of any problem: its loop, its folder, and how it is started, resumed and read."""
