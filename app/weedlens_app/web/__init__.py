"""The routes and the password gate that are added to both front ends' servers."""
