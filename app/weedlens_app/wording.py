"""Sentences that both front ends show."""

NAME = "weedlens"
TAGLINE = "Find, count and check weeds in field photos."
FAULT = "Something went wrong on the server, which has logged the details. Try again, or try another photo."
BUSY = "The server is busy with other visitors. Try again in a moment."
FOOTER = (
    f'{NAME} is free software under the AGPL. <a href="weedlens/source" target="_blank">Get its source</a>.'
)
