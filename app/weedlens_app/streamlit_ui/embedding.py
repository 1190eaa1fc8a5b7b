"""The viewer's modules as Streamlit components."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

LOADER = """
export default function ({ parentElement, data: { module, data, lasts }, setTriggerValue }) {
  import(new URL("weedlens/viewer/embed.js", location.href).href).then(({ embed }) =>
    embed(parentElement, module, { data, lasts, send: setTriggerValue }),
  );
}
"""

_component = st.components.v2.component("weedlens_viewer", js=LOADER)


def viewer(module: str, key: str, data: Any = None, events: Sequence[str] = (), lasts: bool = False) -> Any:
    """Show `viewer/<module>.js` (see `viewer/embed.js`), and give it `data`, which must be JSON.

    After the module calls `host.send(event, value)`, the script runs again and `result[event]` is that
    value for that one run; so is `st.session_state[key][event]`, from the start of the run.
    """
    callbacks: dict[str, Any] = {f"on_{event}_change": lambda: None for event in events}
    return _component(key=key, data={"module": module, "data": data, "lasts": lasts}, **callbacks)
