"""The `weedlens` command."""

import typer

from weedlens import WeedlensError
from weedlens_app.cli import data, evaluate, serving, space, train
from weedlens_app.cli.ablate import ablate
from weedlens_app.cli.console import err
from weedlens_app.cli.detect import detect
from weedlens_app.cli.explain import explain
from weedlens_app.cli.importing import import_model
from weedlens_app.cli.samples import samples

app = typer.Typer(
    help="Find, count and check weeds in field photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    callback=lambda: None,
)
app.command("demo")(serving.demo)
app.command("review")(serving.review)
app.command()(detect)
app.command()(explain)
for command in (evaluate.evaluate, evaluate.stress, train.train, train.finish, evaluate.export):
    app.command()(command)
app.command()(ablate)
app.command("import")(import_model)
app.command()(samples)
app.add_typer(data.app, name="data")
app.add_typer(space.app, name="space")


def main() -> None:
    try:
        app()
    except (WeedlensError, OSError) as error:
        err.print(str(error), style="red", soft_wrap=True)
        raise SystemExit(1) from None
