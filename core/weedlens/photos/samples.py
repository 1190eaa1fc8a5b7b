"""Real sample photos. The package carries only their addresses and hashes; they are fetched on request."""

import csv
import hashlib
import tempfile
import urllib.error
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from weedlens.errors import WeedlensError
from weedlens.process import cache_dir

SAMPLE_LIST = Path(__file__).with_name("samples.csv")
MAX_SAMPLE_BYTES = 20 * 10**6
TIMEOUT_S = 15


@dataclass(frozen=True)
class Sample:
    crop: str
    path: Path


def samples_dir() -> Path:
    return cache_dir() / "samples"


def cached_samples(listing: Path = SAMPLE_LIST) -> list[Sample]:
    """The samples that are here and intact. This uses no network."""
    return [sample for sample, row in _listed(listing) if _is_intact(sample.path, row["sha256"])]


def download_samples(listing: Path = SAMPLE_LIST) -> list[Sample]:
    """Fetch the samples that are missing, and return them all. A failure keeps those that did arrive."""
    failures = []
    for sample, row in _listed(listing):
        if _is_intact(sample.path, row["sha256"]):
            continue
        try:
            with urllib.request.urlopen(row["url"], timeout=TIMEOUT_S) as response:
                data = response.read(MAX_SAMPLE_BYTES)
        except urllib.error.HTTPError as error:
            failures.append(f"{row['file']} (the server answered {error.code})")
            continue
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise WeedlensError(
                f"The sample photos cannot be downloaded: you seem to be offline ({cause}). "
                "Connect and try again, or use the drawn scenes or your own photos."
            ) from None
        if hashlib.sha256(data).hexdigest() == row["sha256"]:
            _store(data, sample.path)
        else:
            failures.append(f"{row['file']} (what arrived is not the expected photo)")
    if failures:
        more = f" and {len(failures) - 1} more" if len(failures) > 1 else ""
        raise WeedlensError(f"Could not download {failures[0]}{more}. Try again later or on another network.")
    return cached_samples(listing)


def _listed(listing: Path) -> list[tuple[Sample, dict[str, str]]]:
    rows = csv.DictReader(listing.read_text("utf-8").splitlines())
    return [(Sample(row["crop"], samples_dir() / row["crop"] / row["file"]), row) for row in rows]


def _is_intact(path: Path, sha256: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256


def _store(data: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        (Path(scratch) / path.name).write_bytes(data)
        (Path(scratch) / path.name).replace(path)
