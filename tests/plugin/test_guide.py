import re
from pathlib import Path

import pytest

from boostlocal import plugin

GUIDE = Path(__file__).parents[2] / "docs" / "plugins.md"


@pytest.mark.skipif(not GUIDE.exists(), reason="the tests were copied without the docs")
def test_the_guide_explains_every_exported_name_and_no_other():
    reference = GUIDE.read_text(encoding="utf-8").partition("## Reference")[2]
    first_cells = re.findall(r"^\|(.*?)\|", reference, re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(first_cells))) == set(plugin.__all__)
