"""The page of `weedlens demo`, and starting it."""

from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from weedlens_app import wording
from weedlens_app.colours import ACCENT
from weedlens_app.gradio_ui.batch_tab import GpuWrapper, batch_tab
from weedlens_app.gradio_ui.uploads import UploadGuard, sweep, uploads_dir
from weedlens_app.settings import MEGABYTE, Settings
from weedlens_app.sweeping import keep_sweeping
from weedlens_app.web.additions import additions
from weedlens_app.web.address import LOOPBACK, announce, choose_port, until_stopped
from weedlens_app.web.files import VIEWER_DIR

USUAL_PORT = 7860
BRAND = f'<img src="weedlens/viewer/icon.svg" alt=""><h1>{wording.NAME}</h1><span>{wording.TAGLINE}</span>'
LOADER = 'import(new URL("weedlens/viewer/embed.js", location.href).href).then(m => m.embed(element, "{}"))'


def build_app(settings: Settings, gpu: GpuWrapper | None = None) -> gr.Blocks:
    """The page alone; `launch` adds the routes that it needs.

    `gpu`, such as `spaces.GPU`, wraps the batch job, which then runs on CUDA. The lab is never wrapped.
    """
    uploads_dir()
    with gr.Blocks(title=wording.NAME, analytics_enabled=False, fill_width=True) as app:
        gr.HTML(BRAND, js_on_load=None, apply_default_css=False, elem_id="brand")
        with gr.Tabs(elem_id="pages"):
            with gr.Tab("Model lab"):
                _viewer("lab")
            with gr.Tab("Many photos"):
                batch_tab(settings, gpu)
            with gr.Tab("Model scores"):
                _viewer("scores")
        gr.HTML(wording.FOOTER, js_on_load=None, apply_default_css=False, elem_id="source")
    return app.queue(max_size=settings.limits.waiting_batches, api_open=False)


def launch(
    settings: Settings,
    host: str = LOOPBACK,
    port: int | None = None,
    open_browser: bool = False,
    gpu: GpuWrapper | None = None,
) -> None:
    """Serve until stopped."""
    port, limits = choose_port(host, port, USUAL_PORT), settings.limits
    build_app(settings, gpu).launch(
        server_name=f"[{host}]" if ":" in host else host,
        server_port=port,
        app_kwargs=additions(settings, Middleware(UploadGuard, folder=uploads_dir(), limits=limits)),
        max_file_size=limits.upload_mb * MEGABYTE,
        theme=_theme(),
        css_paths=Path(__file__).with_name("page.css"),
        favicon_path=VIEWER_DIR / "icon.svg",
        footer_links=["api", "settings"],
        prevent_thread_lock=True,
        quiet=True,
        share=False,
        ssr_mode=False,
        pwa=False,
        mcp_server=False,
        run_history=False,
        enable_monitoring=False,
    )
    with until_stopped():
        announce(host, port, open_browser)
        keep_sweeping(lambda: sweep(uploads_dir(), limits.keep_minutes))


def _viewer(module: str) -> None:
    gr.HTML(
        html_template="", js_on_load=LOADER.format(module), apply_default_css=False, elem_classes="viewer"
    )


def _theme() -> gr.themes.Base:
    """The system's own fonts, since Gradio's stock themes may fetch theirs from Google."""
    return gr.themes.Default(
        primary_hue="green",
        secondary_hue="green",
        neutral_hue="stone",
        radius_size="lg",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    ).set(
        color_accent=ACCENT,
        button_primary_background_fill=ACCENT,
        button_primary_background_fill_dark=ACCENT,
        button_primary_background_fill_hover="#266a43",
        button_primary_background_fill_hover_dark="#266a43",
        button_primary_border_color=ACCENT,
        button_primary_border_color_dark=ACCENT,
        body_background_fill_dark="#121413",
        body_text_color_subdued="*neutral_500",
    )
