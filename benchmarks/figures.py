"""Writing measured tables into the docs, between `<!-- name -->` and `<!-- /name -->`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]


def markdown_table(rows: Sequence[Mapping[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def write_figure(page: str, name: str, text: str) -> None:
    path = ROOT / page
    pattern = rf"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)"
    updated, places = re.subn(pattern, lambda _: f"{text}\n", path.read_text("utf-8"), flags=re.DOTALL)
    if places != 1:
        raise ValueError(f"{page} must mark exactly one place for {name!r}, but marks {places}.")
    path.write_text(updated, "utf-8")
