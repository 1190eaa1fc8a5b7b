"""The terminal. Markup is off, so that a file name with brackets prints as it is."""

from rich.console import Console

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)
