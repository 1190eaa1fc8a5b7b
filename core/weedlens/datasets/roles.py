"""Whether a class is the crop or a weed."""

import re
from collections.abc import Mapping, Sequence
from typing import get_args

from weedlens.errors import WeedlensError
from weedlens.models.description import Role

CROPS = """
    alfalfa, aubergine, banana, barley, bean, beet, beetroot, bok choy, broad bean, broccoli,
    cabbage, canola, carrot, cassava, cauliflower, celery, chickpea, chili, chilli,
    chinese cabbage, coffee, common bean, common wheat, corn, cotton, cowpea, cucumber,
    eggplant, faba bean, flax, garlic, grape, grapevine, green bean, groundnut, leek, lentil,
    lettuce, lupin, maize, melon, millet, mung bean, oat, oilseed rape, okra, onion, paddy,
    pak choi, pea, peanut, pepper, pineapple, potato, pumpkin, radish, rapeseed, rice, rye,
    sesame, sorghum, soy, soy bean, soya, soya bean, spinach, squash, strawberry, sugar beet,
    sugar cane, sunflower, sweet corn, sweet potato, tea, tobacco, tomato, vegetable,
    watermelon, wheat, zucchini, allium cepa, beta vulgaris, daucus carota sativus, glycine max,
    gossypium hirsutum, helianthus annuus, hordeum vulgare, lactuca sativa, oryza sativa,
    phaseolus vulgaris, pisum sativum, sesamum indicum, solanum lycopersicum, solanum tuberosum,
    triticum aestivum, vicia faba, zea mays, beava, glxma, goshi, helan, horvx, orysa, soltu,
    trzax, zeamx, arroz, cultivo, culture, mais, maiz, maíz, maïs, milho, padi, soja, 作物, 水稻,
    玉米, 大豆, 棉花, 小麦, 蔬菜
"""
KNOWN_CROPS = frozenset(name.strip().replace(" ", "") for name in CROPS.split(","))
# Words that say nothing about the species, and words that make any species a weed.
FILLERS = frozenset({"plant", "plants", "seedling", "seedlings", "leaf", "leaves", "row", "young", "l"})
UNWANTED = frozenset({"weed", "weeds", "weedy", "volunteer", "wild", "feral", "non", "not", "no"})


def default_role(class_name: str) -> Role:
    """A crop if the whole name is a known crop's or says "crop", so "corn spurry" is a weed."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", class_name).casefold()
    words = [word for word in re.findall(r"[^\W\d_]+", spaced) if word not in FILLERS]
    if UNWANTED.intersection(words):
        return "weed"
    name = "".join(words)
    singulars = {name, name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)}
    return "crop" if {"crop", "crops"}.intersection(words) or singulars & KNOWN_CROPS else "weed"


def choose_roles(classes: Sequence[str], *choices: Mapping[str, str]) -> tuple[Role, ...]:
    """Each class's default role, overruled by each of `choices` in turn. Letter case does not matter."""
    roles = {name: default_role(name) for name in classes}
    for wanted, role in (pair for choice in choices for pair in choice.items()):
        if role not in get_args(Role):
            raise WeedlensError(f"The role of {wanted!r} must be crop or weed, not {role!r}.")
        named = [wanted] if wanted in roles else [n for n in classes if n.casefold() == wanted.casefold()]
        if not named:
            raise WeedlensError(
                f"There is no class {wanted!r} to give a role; there are {', '.join(classes)}."
            )
        roles.update(dict.fromkeys(named, "crop" if role == "crop" else "weed"))
    return tuple(roles.values())
