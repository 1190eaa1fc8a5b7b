import dataclasses
import json
import pickle

import numpy as np
import pytest
from safetensors.numpy import save_file

from weedlens import WeedlensError
from weedlens.models.model_file import read_model, write_model
from weedlens.models.shipped import model_path


def test_a_model_comes_back_whole(tmp_path):
    model = read_model(model_path("yef"))
    write_model(model, tmp_path / "copy.safetensors")
    copy = read_model(tmp_path / "copy.safetensors")
    assert (copy.description, copy.fingerprint) == (model.description, model.fingerprint)
    np.testing.assert_equal(dict(copy.derived), dict(model.derived))


def test_pickles_cut_files_and_other_tensors_are_refused(tmp_path):
    (tmp_path / "pickle").write_bytes(pickle.dumps({"model": 1}))
    (tmp_path / "cut").write_bytes(model_path("yef").read_bytes()[:1_000_000])
    save_file({"x": np.zeros(1)}, tmp_path / "other")
    for path in tmp_path.iterdir():
        with pytest.raises(WeedlensError, match=f"{path.name} is not a weedlens model, or is damaged"):
            read_model(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    save_file({"x": np.zeros(1)}, tmp_path / "new", {"weedlens": json.dumps({"format_version": 2})})
    with pytest.raises(WeedlensError, match="newer weedlens"):
        read_model(tmp_path / "new")


def test_weights_of_another_architecture_are_refused():
    mixed = dataclasses.replace(
        read_model(model_path("yef")), weights=read_model(model_path("yolov8n")).weights
    )
    with pytest.raises(WeedlensError, match="do not fit yef"):
        mixed.network()
