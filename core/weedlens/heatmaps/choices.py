"""The methods and layers on offer, and what to say about them. This imports no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    """`library_class` is its name in pytorch-grad-cam."""

    title: str
    library_class: str
    note: str
    sees_target: bool = True


METHODS = {
    "hirescam": Method("HiResCAM", "HiResCAM", "Weighs what speaks for the plant against what does not."),
    "layercam": Method("LayerCAM", "LayerCAM", "Marks the places that speak for the plant."),
    "gradcam": Method("Grad-CAM", "GradCAM", "Averages over the photo, so it also lights up similar plants."),
    "gradcam++": Method(
        "Grad-CAM++", "GradCAMPlusPlus", "Like Grad-CAM, it cannot tell a plant from its neighbours."
    ),
    "eigencam": Method(
        "EigenCAM",
        "EigenCAM",
        "Blind to the target: it shows the layer's strongest pattern, whichever plant you choose.",
        sees_target=False,
    ),
}
DEFAULT_METHOD = "hirescam"

# Shallow to deep. `Explanation.layers` lists those that a model has.
LAYER_NOTES = {
    "shallow backbone": "Edges and leaf texture, in the finest detail.",
    "middle backbone": "Leaves and small plants.",
    "deep backbone": "Whole plants and their surroundings, coarsely.",
    "neck": "Where fine and coarse features are merged.",
    "EMA": "After GE-YOLO's attention block, which feeds only the medium and coarse grids.",
    "GCAA-Fusion": "After YEF's fusion blocks, which are also its head inputs.",
    "head inputs": "The last features. A map here lands on its plant almost by construction.",
}
DEFAULT_LAYER = "shallow backbone"

NO_PLANTS = "No plant was found in this photo, so there is nothing to explain. Try a lower confidence."
NO_HEAT = "Nothing at this layer raises the score, which may not pass through it at all. Try another layer."
