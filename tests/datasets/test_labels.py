import re

import numpy as np
import pytest

from dataset_forms import CLASSES, voc
from weedlens import WeedlensError
from weedlens.datasets.labels import read_label_file

BOX = [[0.1, 0.1, 0.5, 0.5]]
POLYGON = "<polygon><x1>8</x1><y1>4</y1><x2>40</x2><y2>9</y2><x3>20</x3><y3>20</y3></polygon>"


def read(text):
    name = "a.xml" if "<" in text else "a.txt"
    return read_label_file(text.encode(), name, CLASSES, (80, 40))


@pytest.mark.parametrize(
    ("text", "boxes", "class_ids"),
    [
        ("", [], []),
        ("\ufeff\r\n  \r\n", [], []),
        ("1 0.3 0.3 0.4 0.4", BOX, [1]),
        ("# drawn in May\r1.0\t.3  3e-1 0.4 0.4 # sure\r", BOX, [1]),
        ("1 0,3 0,3 0,4 0,4", BOX, [1]),
        ("1,0.3,0.3,0.4,0.4", BOX, [1]),
        ("Pigweed 0.3 0.3 0.4 0.4", BOX, [1]),
        ("1 0.1 0.1 0.5 0.2 0.3 0.5\n0 0.3 0.3 0.4 0.4", BOX * 2, [1, 0]),
        ("0 0.5 0.5 1.0021 1.0", [[0, 0, 1, 1]], [0]),
        ("1 .3 .3 .4 .4\n1 .3 .3 .4 .4\n0 .5 .5 0 .2", BOX, [1]),
        (voc([]), [], []),
        (voc([(1, 8, 4, 40, 20)]), BOX, [1]),
        (voc([(1, 40.0, 20, 8, 4)], (0, 0)), BOX, [1]),
        (f"<annotation><object><name> maize </name>{POLYGON}</object></annotation>", BOX, [0]),
    ],
)
def test_each_row_is_read_for_what_it_is(text, boxes, class_ids):
    xyxy_unit, ids = read(text)
    np.testing.assert_allclose(xyxy_unit, np.reshape(boxes, (-1, 4)), atol=1e-6)
    assert ids.tolist() == class_ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 .3 .3 .4 .4\n\n0 .3 .3 .4", "a.txt, line 3: has 4 values"),
        ("0 .3 .3 .4 .4 0.93", "Remove the last if it is a confidence"),
        ("0 24 12 32 16", "has the coordinate 32"),
        ("0 nan .3 .4 .4", "has 'nan' where a number should be"),
        ("0 .3 .3 -.05 .4", "negative width"),
        ("-1 .3 .3 .4 .4", "has the class -1, but the classes are 0 maize, 1 pigweed"),
        ("0.5 .3 .3 .4 .4", "has the class '0.5'"),
        (voc([(0, 1, 1, 9, 9), (1, 8, 4, 400, 20)]), "a.xml, line 4: has the box 8, 4, 400, 20, far outside"),
        (voc([(1, 8, 4, 40, 20)]).replace("pigweed", "dock"), "line 3: has the class 'dock'"),
        (voc([])[:-9], "is not well-formed XML"),
        ("<svg/>", "is not a Pascal VOC file"),
    ],
)
def test_real_faults_are_named_by_file_and_line(text, message):
    with pytest.raises(WeedlensError, match=re.escape(message)):
        read(text)
