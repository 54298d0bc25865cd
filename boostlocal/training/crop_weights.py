"""How much a crop counts beside a box in a photo."""

from boostlocal.core.arrays import Array

_CROPS_THAT_COUNT_IN_FULL = 2000


def weight_of_a_crop(in_crops: Array) -> float:
    """Only photos show objects in their surroundings, so many crops must not crowd them out.

    `in_crops` says for each object whether it is a crop's. One in a photo weighs 1.
    """
    crops = int(in_crops.sum())
    in_photos = len(in_crops) - crops
    return min(max(in_photos, _CROPS_THAT_COUNT_IN_FULL) / crops, 1) if crops and in_photos else 1
