import numpy as np
import pytest
import references

from boostlocal.core import blocks
from boostlocal.core.blocks import Block, Channel, PlaneGraph, Recipe
from boostlocal.plugin import BlockMeans, Images


def means_by_graph(image, block, step, x, y):
    """Follow the recipes in NumPy, for the windows `step` apart from the image's corner."""
    graph = PlaneGraph(range(len(image)), step)
    read = graph.locate(block, x, y)
    phases = [(slice(j, None, step), slice(i, None, step)) for j, i in np.ndindex(step, step)]
    planes = [channel[phase].astype(int) for channel in image for phase in phases]

    def shifted(plane, dx, dy):
        return np.roll(planes[plane], (-dy, -dx), (0, 1))

    for as_distance, *parts in graph.recipes.tolist():
        a, b = shifted(*parts[:3]), shifted(*parts[3:])
        planes.append(abs(a - b) if as_distance else (a + b + 1) // 2)
    return shifted(*read)[:4, :4]


@pytest.mark.parametrize("step", [1, 2, 3])
@pytest.mark.parametrize("channel", Channel)
def test_following_the_recipes_gives_the_block_means(channel, step):
    image = np.random.default_rng(0).integers(0, 256, (3, 36, 36), np.uint8)
    expected = references.block_means(references.channel_of(image, channel), 8, 2)
    found = means_by_graph(image, Block(channel, 8, 2), step, 5, 4)
    np.testing.assert_array_equal(found, expected[4::step, 5::step][:4, :4])


def test_a_new_channel_needs_only_its_recipe(monkeypatch):
    across, down, new = Block(Channel.GRADIENT_X), Block(Channel.GRADIENT_Y), len(Channel)
    monkeypatch.setitem(blocks.DERIVED, new, Recipe((across, 0, 0), (down, 0, 0)))
    image = np.random.default_rng(1).integers(0, 256, (1, 24, 24), np.uint8)
    a, b = (references.channel_of(image, part.channel).astype(int) for part in (across, down))
    expected = references.block_means((a + b + 1) // 2, 4, 4)[1:9:2, 3:11:2]
    np.testing.assert_array_equal(means_by_graph(image, Block(new, 4, 4), 2, 3, 1), expected)
    plane = BlockMeans(new, 4, 4)
    np.testing.assert_array_equal(Images(image[None]).plane(plane)[0, 1:9:2, 3:11:2], expected)
    assert (plane.halo, plane.colour) == (1, False)


def test_a_plane_that_needs_a_missing_source_is_refused():
    with pytest.raises(ValueError, match="reads colour"):
        PlaneGraph([0]).locate(Block(Channel.RED_CHROMA, 2, 2))
