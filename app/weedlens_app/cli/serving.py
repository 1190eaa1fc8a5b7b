"""`weedlens demo` and `weedlens review`."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from weedlens.process import share_between_threads
from weedlens_app.cli.console import err

PASSWORD_NOTE = "To ask visitors for a password, set WEEDLENS_PASSWORD."


def _command(front_end: str, summary: str) -> Callable[..., None]:
    def serve(
        port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: a free one.")] = None,
        host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
        examples: Annotated[
            Path | None, typer.Option(exists=True, file_okay=False, help="A folder of photos to offer.")
        ] = None,
        model: Annotated[
            list[Path] | None, typer.Option(help="A model file to offer too; repeatable.")
        ] = None,
        public: Annotated[bool, typer.Option("--public", help="Tight limits, for strangers.")] = False,
        browser: Annotated[bool, typer.Option(help="Open the page, where there is a screen.")] = True,
    ) -> None:
        from weedlens_app.settings import Settings, available_models
        from weedlens_app.web.address import LOOPBACK_HOSTS

        share_between_threads()
        settings = Settings(public=public, examples_dir=examples, extra_models=tuple(model or ()))
        available_models(settings)  # A bad --model is refused now, and not on the page.
        if host not in LOOPBACK_HOSTS and not settings.shared:
            err.print(f"Anyone who can reach this machine can use the app. {PASSWORD_NOTE}", style="yellow")
        import_module(f"weedlens_app.{front_end}").launch(settings, host, port, open_browser=browser)

    serve.__doc__ = f"{summary}\n\n{PASSWORD_NOTE}"
    return serve


demo = _command("gradio_ui.app", "Open the Gradio app: the model lab, and batches of photos.")
review = _command("streamlit_ui.server", "Open the Streamlit app: the model lab, and field visits.")
