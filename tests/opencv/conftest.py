import cv2
import pytest
from skimage import data as pictures


@pytest.fixture(scope="session", autouse=True)
def _opencv_on_one_thread():
    cv2.setNumThreads(1)


@pytest.fixture(scope="session")
def portrait():
    """A photo with one face, in BGR."""
    return cv2.resize(pictures.astronaut()[:300, 60:400, ::-1], (221, 195))


@pytest.fixture
def write(tmp_path):
    def write(content, name="cascade.xml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return write
