"""A drawn field scene with known plants, for a first start with no photo at hand, and for tests."""

from weedlens.photos.scene.fields import SCENE_CROPS, Scene, draw_scene

__all__ = ["SCENE_CROPS", "Scene", "draw_scene"]
