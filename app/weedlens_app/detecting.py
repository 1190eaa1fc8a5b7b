"""Detection over many photos, as the command line and the batch tab show it."""

from weedlens.detection.plants import Plants
from weedlens.photos.photo import Rgb
from weedlens.survey.batch import Batch
from weedlens.survey.density import Density
from weedlens.survey.species import counted, rounded, unfamiliar_note
from weedlens_app.annotating import annotate

UNFAMILIAR_TAG = "Unfamiliar photo: do not trust the counts"
NAMED_COPIES = 5


def draw_plants(rgb: Rgb, plants: Plants) -> Rgb:
    """The `draw` of `detect_photos`."""
    warning = UNFAMILIAR_TAG if plants.unfamiliar else ""
    return annotate(
        rgb, plants.size_wh, plants.xyxy, plants.labels, plants.classes, plants.confidence, warning=warning
    )


def species_rows(batch: Batch) -> list[dict[str, str]]:
    """A row a class. Densities appear only with a scale."""
    scaled = any(species.density for species in batch.species)
    return [
        {
            "Class": species.plant.name,
            "Count": f"{species.plants:,} {species.plant.unit}" if species.stops else "unknown",
            **({"Per m² (95% interval)": with_interval(species.density)} if scaled else {}),
            "In photos": f"{species.infested} of {species.stops}",
            "Role": species.plant.role,
        }
        for species in batch.species
    ]


def with_interval(density: Density | None) -> str:
    if density is None:
        return "no scale"
    if density.low is None or density.high is None:
        return f"{rounded(density.per_m2)} (one photo gives no interval)"
    return f"{rounded(density.per_m2)} ({rounded(density.low)}–{rounded(density.high)})"


def batch_summary(batch: Batch) -> str:
    views = " and ".join(f"{count:,} as {view}" for view, count in batch.views.most_common())
    text = f"Read {counted(batch.read, 'photo')}" + (f" ({views})" if views else "")
    text += f"; refused {counted(batch.refused, 'file')}." if batch.refused else "."
    if batch.green_cover_pct is not None:
        text += f" Mean green cover: {batch.green_cover_pct:.1f}%."
    return text


def batch_warning(batch: Batch) -> str:
    """Empty unless some photos are unfamiliar, or copies."""
    return "\n".join(filter(None, [_unfamiliar_warning(batch), _copies_warning(batch.copies)]))


def _copies_warning(copies: tuple[str, ...]) -> str:
    names = ", ".join([*copies[:NAMED_COPIES], *["…"] * (len(copies) > NAMED_COPIES)])
    return f"The totals count {counted(len(copies), 'duplicate photo')} again: {names}" if copies else ""


def _unfamiliar_warning(batch: Batch) -> str:
    if not batch.unfamiliar:
        return ""
    first = batch.species[0]
    return (
        f"{batch.unfamiliar:,} of {counted(batch.read, 'photo')} {'is' if batch.unfamiliar == 1 else 'are'} "
        "unfamiliar: unlike what the model learnt for this crop, so do not trust those counts. "
        f"{unfamiliar_note(first.doubtful, first.left_out)} "
        "photos.csv marks them. See that the crop is right, or check them in a visit (weedlens review)."
    )
