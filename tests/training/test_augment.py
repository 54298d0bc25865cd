import numpy as np

from boostlocal.training.augment import augment_background, mirror


def test_boxes_follow_every_flip_and_turn():
    image = np.zeros((3, 20, 30), np.uint8)
    image[1, 2:7, 4:16] = 1  # In a chroma channel, whose values are not changed.
    seen = set()
    for seed in range(100):
        rng = np.random.default_rng(seed)
        channels, (box,) = augment_background(image, np.array([[4.0, 2, 16, 7]]), rng)
        y, x = np.nonzero(channels[1])
        assert box.tolist() == [x.min(), y.min(), x.max() + 1, y.max() + 1]
        seen.add(tuple(box))
    assert len(seen) == 8


def test_an_image_with_channels_last_is_mirrored_along_its_width():
    image = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    flipped, xyxy = mirror(image, np.array([[0.0, 0, 1, 2]]), axis=1)
    np.testing.assert_array_equal(flipped, image[:, ::-1])
    assert xyxy.tolist() == [[3, 0, 4, 2]]
