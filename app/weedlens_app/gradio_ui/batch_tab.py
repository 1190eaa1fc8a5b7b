"""The tab for many photos at once, and the API endpoint that does the same."""

import logging
import secrets
from collections.abc import Callable
from html import escape
from typing import Any, get_args

import gradio as gr

from weedlens.detection.framing import View
from weedlens.errors import WeedlensError
from weedlens.survey.batch import PhotoResult
from weedlens.survey.species import counted
from weedlens_app import wording
from weedlens_app.detecting import batch_summary, batch_warning, species_rows
from weedlens_app.gradio_ui.batch_job import Job, Outcome, admit, run_job
from weedlens_app.gradio_ui.uploads import uploads_dir
from weedlens_app.settings import Settings, available_models, crops_of

GpuWrapper = Callable[[Callable[[Job], Outcome]], Callable[[Job], Outcome]]

SHOWN_PICTURES, SHOWN_REFUSALS = 60, 5
EMPTY = (
    "Add photos and press **Count weeds**. You get the counts, each photo with its boxes, and three tables."
)


def batch_tab(settings: Settings, gpu: GpuWrapper | None) -> None:
    models = {model.title: model for model in available_models(settings)}
    crops = crops_of(list(models.values()))
    on_gpu = gpu(run_job) if gpu else None

    def run(
        photos: list[str] | None,
        crop: str,
        model: str,
        view: View,
        confidence: float | None,
        area_m2: float | None,
    ) -> Outcome:
        try:
            confidence, area_m2 = confidence or None, area_m2 or None  # Gradio's empty number is 0.
            found, out = admit(photos or [], settings.limits), uploads_dir() / secrets.token_hex(16)
            job = Job(
                found, models[model].path, crop, view, confidence, area_m2, out, "cuda" if gpu else "auto"
            )
            if on_gpu:
                return on_gpu(job)
            progress = gr.Progress()
            return run_job(job, lambda done: progress((done, len(found)), "Counting", unit="photos"))
        except WeedlensError as error:
            raise gr.Error(
                escape(str(error), quote=False), title="Cannot count", print_exception=False
            ) from None
        except gr.Error:
            raise
        except Exception:
            logging.getLogger(__name__).exception("A batch failed.")
            raise gr.Error(wording.FAULT, print_exception=False) from None

    def show(photos: list[str] | None, crop: str, model: str, *options: Any) -> tuple[Any, ...]:
        outcome = run(photos, crop, model, *options)
        summary = f"{model} for {crop}. {batch_summary(outcome.batch)} Ran on: {outcome.device}."
        rows = species_rows(outcome.batch)
        refusals = [result.message for result in outcome.results if result.plants is None][:SHOWN_REFUSALS]
        warning = "\n".join(filter(None, [batch_warning(outcome.batch), *refusals]))
        pictures = [(str(result.picture), _caption(result)) for result in outcome.results if result.picture]
        return (
            gr.Markdown(visible=False),
            gr.Textbox(summary, visible=True),
            gr.Textbox(warning, visible=bool(warning)),
            gr.Dataframe(
                {"headers": list(rows[0]), "data": [list(row.values()) for row in rows]}, visible=True
            ),
            gr.Gallery(pictures[:SHOWN_PICTURES], visible=bool(pictures)),
            gr.File(list(map(str, outcome.files)), visible=True),
        )

    def detect(
        photos: list[str], crop: str, model: str, view: View, confidence: float | None, area_m2: float | None
    ) -> tuple[dict[str, Any], list[str]]:
        """Find the plants in photos. Returns the result, and the three tables and a zip of all files."""
        outcome = run(photos, crop, model, view, confidence, area_m2)
        return outcome.as_json, list(map(str, outcome.files))

    with gr.Row():
        with gr.Column(scale=1, min_width=300):
            photos = gr.File(label="Photos", file_count="multiple", height=200, elem_id="batch-photos")
            gr.Markdown(settings.limits.of_a_batch, elem_classes="small")
            crop = gr.Radio(crops, value=crops[0], label="Crop")
            model = gr.Radio(list(models), value=next(iter(models)), label="Model")
            area = gr.Number(
                0, label="Ground in each photo, m²", info="For plants per m². Leave 0 if unknown."
            )
            with gr.Accordion("More", open=False):
                view = gr.Radio(list(get_args(View)), value="auto", label="Framing")
                confidence = gr.Number(
                    0, label="Lowest confidence, 0 to 1", info="0 takes the model's recommended one."
                )
            start = gr.Button("Count weeds", variant="primary")
        with gr.Column(scale=3, min_width=300):
            empty = gr.Markdown(EMPTY, elem_classes="empty")
            summary = gr.Textbox(label="Result", interactive=False, visible=False, elem_id="batch-summary")
            warning = gr.Textbox(label="Take care", interactive=False, visible=False, elem_id="batch-warning")
            table = gr.Dataframe(
                show_label=False, buttons=[], interactive=False, visible=False, elem_id="batch-table"
            )
            gallery = gr.Gallery(
                show_label=False,
                columns=3,
                interactive=False,
                visible=False,
                buttons=["download"],
                elem_id="batch-pictures",
            )
            files = gr.File(
                label="Tables and pictures", interactive=False, visible=False, elem_id="batch-files"
            )

    inputs = [photos, crop, model, view, confidence, area]
    queue: dict[str, Any] = {"concurrency_id": "batch", "concurrency_limit": 1}
    outputs = [empty, summary, warning, table, gallery, files]
    start.click(show, inputs, outputs, api_visibility="private", show_progress_on=[empty, summary], **queue)
    results = [
        gr.JSON(label="result", visible=False),
        gr.File(label="files", file_count="multiple", visible=False),
    ]
    stated_crop = gr.Radio(crops, visible=False)  # A caller cannot see a default, so it must name its crop.
    gr.Button(visible=False).click(
        detect, [photos, stated_crop, *inputs[2:]], results, api_name="detect", **queue
    )


def _caption(result: PhotoResult) -> str:
    assert result.plants is not None
    found = "unfamiliar" if result.plants.unfamiliar else counted(result.plants.weeds, "weed")
    return f"{found} · {result.name}"
