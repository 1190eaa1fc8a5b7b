"""The pages of a scouting visit, and the routes through which the viewer reviews its photos."""
