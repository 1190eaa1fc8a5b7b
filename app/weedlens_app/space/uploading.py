"""Sending a staged folder to the Hub."""

from contextlib import suppress
from pathlib import Path

import huggingface_hub as hub
import yaml

from weedlens.errors import WeedlensError
from weedlens_app.space.staging import TAG

# Files of an earlier upload that the folder no longer has are deleted, but only among our own.
OWN_FILES = ["weedlens/*", "weedlens_app/*", "weedlens-*.dist-info/*", "core/*", "app/*", "weights/*"]


def upload(folder: Path, space: str, public: bool = False, hardware: str | None = None) -> str:
    """Returns the Space's address. `public` and `hardware` apply only if it does not exist yet."""
    sdk = _staged_sdk(folder)
    if not hub.get_token():
        raise WeedlensError("Sign in to Hugging Face first: run `hf auth login`, or set HF_TOKEN.")
    api = hub.HfApi()
    try:
        made = api.create_repo(
            space,
            repo_type="space",
            space_sdk=sdk,
            space_hardware=hardware,  # type: ignore[arg-type]
            private=not public,
            exist_ok=True,
        )
        api.upload_folder(
            repo_id=made.repo_id,
            repo_type="space",
            folder_path=folder,
            commit_message="Upload weedlens",
            ignore_patterns=["*.pyc", ".env", ".venv/*"],
            delete_patterns=OWN_FILES,
        )
    except Exception as error:  # The client lets its HTTP library's errors through, and has changed library.
        raise WeedlensError(f"Could not upload to {space}: {error}") from error
    return str(made)


def _staged_sdk(folder: Path) -> str:
    """Anything else is refused, so that a slip of the hand cannot publish a folder of photos."""
    with suppress(OSError, ValueError, LookupError, TypeError, yaml.YAMLError):
        before, front_matter, _ = (folder / "README.md").read_text("utf-8-sig").split("---\n", 2)
        card = yaml.safe_load(front_matter)
        if not before and TAG in card["tags"]:
            return str(card["sdk"])
    raise WeedlensError(
        f"{folder} is not a staged Space (a README.md tagged {TAG}); run `weedlens space stage` first."
    )
