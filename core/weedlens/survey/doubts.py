"""Which photos most need a person's eye."""

from collections.abc import Sequence

from weedlens.survey.review import Review

BLURRED_FROM = 0.5
DISAGREE_FROM = 0.45
CLOSE_CALL = 0.08  # in confidence, on either side of the threshold


def doubts(review: Review) -> dict[str, float]:
    """Each reason to doubt the photo, with its weight, the gravest first."""
    found = {"unfamiliar": 8.0} if review.unfamiliar else {}
    if review.photo.blur >= BLURRED_FROM:
        found["blurred"] = 3 + review.photo.blur
    if result := review.result:
        if result.disagreement and result.disagreement >= DISAGREE_FROM:
            found["models disagree"] = 1 + result.disagreement
        threshold = review.settings.threshold
        near = [sureness for sureness in result.confidence if sureness >= threshold - CLOSE_CALL]
        if (share := sum(sureness < threshold + CLOSE_CALL for sureness in near) / max(len(near), 1)) >= 0.5:
            found["low confidence"] = share
    return found


def doubtful_first(reviews: Sequence[Review]) -> list[Review]:
    """Then the other unchecked photos, the checked ones and those left out, each as they came."""

    def rank(review: Review) -> tuple[bool, bool, float]:
        return (
            review.corrections.left_out,
            review.checked,
            0 if review.checked else -sum(doubts(review).values()),
        )

    return sorted(reviews, key=rank)
