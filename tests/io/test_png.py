import io

import numpy as np
import pytest
from PIL import Image

from boostlocal.io import png


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (301, 217), (3, 30_000)])
@pytest.mark.parametrize("levels", [2, 7, 256])
def test_every_pixel_and_the_comment_come_back_from_a_png(shape, levels):
    """Few levels make ties between the filter's three choices."""
    steps = np.random.default_rng(levels).integers(levels, size=(*shape, 3))
    rgb = (steps * (255 // (levels - 1))).astype(np.uint8)
    content = png.encode(rgb, "Drawn by a test")
    Image.open(io.BytesIO(content)).verify()
    picture = Image.open(io.BytesIO(content))
    assert picture.info["Comment"] == "Drawn by a test"
    assert np.array_equal(picture, rgb)
    cv2 = pytest.importorskip("cv2")
    by_libpng = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
    assert np.array_equal(by_libpng[..., ::-1], rgb)
