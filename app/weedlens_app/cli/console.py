"""The terminal. Markup is off, so that a file name with brackets prints as it is."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def print_table(rows: Sequence[Mapping[str, str]], title: str | None = None) -> None:
    """The first row's keys are the headers."""
    table = Table(*rows[0], title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True)
    for row in rows:
        table.add_row(*row.values())
    out.print(table)
