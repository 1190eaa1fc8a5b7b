"""Running a network as fast as the machine allows."""
