"""The one exception that interfaces show to users."""


class WeedlensError(ValueError):
    """Bad input. The message names the file or value, the cause and the way out."""
