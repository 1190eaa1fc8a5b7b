import os
import sys

import numpy as np
import pytest
from PIL import Image

from weedlens.datasets.dataset import Example
from weedlens.detection.decoding import Found
from weedlens.evaluation.outcomes import Outcome
from weedlens.evaluation.worst_photos import CAPTION_PX, MISS, worst_photos


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only Unicode names")
def test_a_missed_plant_is_marked_in_a_photo_whose_name_is_not_utf8(tmp_path):
    Image.new("RGB", (396, 396)).save(path := tmp_path / os.fsdecode(b"caf\xe9.png"))
    example = Example(path, np.array([[0.25, 0.25, 0.75, 0.75]], np.float32), np.array([0]))
    nothing = Found(np.zeros((0, 4), np.float32), np.zeros(0, np.float32), np.zeros(0, np.int64))
    sheet = worst_photos([Outcome(example, nothing)], 0.5)
    assert tuple(sheet[CAPTION_PX + 198, 99]) == MISS
