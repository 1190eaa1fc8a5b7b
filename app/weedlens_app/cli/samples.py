"""`weedlens samples`."""

from weedlens_app.cli import console


def samples() -> None:
    """Download a few real field photos to try, from GitHub."""
    from weedlens.photos.samples import download_samples

    with console.err.status("Downloading the sample photos"):
        photos = download_samples()
    for crop, folder in {photo.crop: photo.path.parent for photo in photos}.items():
        console.out.print(
            f"{sum(photo.crop == crop for photo in photos)} {crop} photos in {folder}", soft_wrap=True
        )
    console.out.print("They are now among the examples in `weedlens demo`.")
