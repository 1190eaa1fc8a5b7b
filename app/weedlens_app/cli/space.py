"""`weedlens space stage` and `weedlens space upload`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from weedlens_app.cli import console

app = Typer(help="Put an app on Hugging Face Spaces.", no_args_is_help=True)


@app.command()
def stage(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    front_end: Annotated[
        Literal["gradio", "streamlit"], Option("--app", help="streamlit makes a Docker Space.")
    ] = "gradio",
) -> None:
    """Write all that a Space needs into a folder. This uses no network."""
    from weedlens_app.space import staging

    staging.stage(folder, front_end)
    console.out.print(f"Staged. Next: weedlens space upload {folder} USER/NAME", soft_wrap=True)


@app.command()
def upload(
    folder: Annotated[Path, Argument(help="A folder from `weedlens space stage`.")],
    space: Annotated[str, Argument(metavar="USER/NAME")],
    public: Annotated[bool, Option("--public", help="Let everyone see a new Space.")] = False,
    hardware: Annotated[
        str | None, Option(help="For a new Space; zero-a10g is ZeroGPU.", show_default="the basic CPU")
    ] = None,
) -> None:
    """Create the Space if need be, and upload the folder to it."""
    from weedlens_app.space import uploading

    console.out.print(f"Uploaded to {uploading.upload(folder, space, public, hardware)}", soft_wrap=True)
