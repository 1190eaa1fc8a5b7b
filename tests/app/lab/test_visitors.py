import numpy as np

from weedlens.photos.photo import Photo
from weedlens_app.lab.bench import Bench
from weedlens_app.lab.visitors import Visitors
from weedlens_app.settings import Limits


def arrive(visitors, token, megabytes=1):
    visitor = visitors.find(token)
    visitor.bench = visitor.bench or Bench(Photo(np.zeros((megabytes * 1000, 333, 3), np.uint8), (333, 1000)))
    visitors.keep(token, visitor)


def present(visitors):
    return "".join(token for token in "abc" if visitors.find(token).bench)


def test_the_longest_idle_goes_when_memory_is_full():
    visitors = Visitors(Limits(memory_mb=2))
    for token in "abac":
        arrive(visitors, token)
    assert present(visitors) == "ac"


def test_one_photo_larger_than_the_memory_limit_can_still_be_used():
    arrive(visitors := Visitors(Limits(memory_mb=2)), "a", megabytes=3)
    assert present(visitors) == "a"


def test_an_idle_visitor_expires_with_its_files():
    visitors = Visitors(Limits(keep_minutes=1))
    for token in "ab":
        arrive(visitors, token)
    folder = visitors.find("a").folder
    visitors.find("a").seen_s -= 61
    visitors.sweep()
    assert present(visitors) == "b"
    assert not folder.exists()
