import io

import numpy as np
import pytest
from builders import assert_same
from PIL import Image


@pytest.mark.parametrize("form", ["array", "bgr", "pillow", "bytearray", "open file", "path"])
def test_a_source_may_reuse_its_buffer(face, portrait, tmp_path, form):
    frames = [portrait[:200, 100 + 9 * i : 340 + 9 * i] for i in range(5)]
    array, picture = np.empty_like(frames[0]), Image.fromarray(frames[0]).copy()
    content, file, path = bytearray(), io.BytesIO(), tmp_path / "frame.bmp"

    def stream():
        for frame in frames:
            array[:] = frame[..., ::-1] if form == "bgr" else frame
            picture.paste(Image.fromarray(frame))
            picture.save(path)
            content[:] = path.read_bytes()
            file.seek(0)
            file.write(content)
            images = {"array": array, "bgr": array[..., ::-1], "pillow": picture, "path": path}
            yield (images | {"bytearray": content, "open file": file})[form]

    for frame, found in zip(frames, face.detect_many(stream(), n_threads=2), strict=True):
        assert_same(found, face.detect(frame))


def test_a_source_that_fails_still_gives_its_earlier_results(face, portrait):
    def stream():
        yield from [portrait, "absent.png", b"no image"]
        raise ValueError("broken")

    results = []
    with pytest.raises(ValueError, match="broken"):
        results.extend(face.detect_many(stream()))
    assert len(results[0]) == 1
    assert "absent.png" in str(results[1])
    assert "not an image" in str(results[2])
