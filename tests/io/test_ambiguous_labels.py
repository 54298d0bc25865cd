"""Labels that could be misread are read as they declare themselves, or refused."""

import json

import pytest
from PIL import Image

from boostlocal import Dataset

CAT = {"id": 1, "name": "cat"}


def read_coco(folder, categories=(CAT,), **annotation):
    Image.new("RGB", (200, 100)).save(folder / "a.jpg")
    content = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "categories": categories,
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [80, 30, 40, 40]} | annotation],
    }
    (folder / "coco.json").write_text(json.dumps(content))
    return Dataset.read(folder)


@pytest.mark.parametrize(("mode", "bbox"), [(0, [80, 30, 120, 70]), (1, [80, 30, 40, 40])])
def test_a_coco_box_follows_its_bbox_mode(tmp_path, mode, bbox):
    assert read_coco(tmp_path, bbox=bbox, bbox_mode=mode)[0].xyxy.tolist() == [[80, 30, 120, 70]]


def test_a_coco_box_of_another_mode_is_named_and_skipped(tmp_path):
    with pytest.warns(UserWarning, match="bbox_mode is 3"):
        assert not len(read_coco(tmp_path, bbox_mode=3)[0].xyxy)


def test_categories_that_share_an_id_are_refused(tmp_path):
    assert read_coco(tmp_path, [CAT, CAT]).labels == ("cat",)
    with pytest.raises(ValueError, match="'cat' and 'dog' share the id 1"):
        read_coco(tmp_path, [CAT, {"id": 1, "name": "dog"}])


def test_boxes_on_several_pages_are_not_all_put_on_the_first(tmp_path):
    page = Image.new("RGB", (200, 100))
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page])
    rows = [f"a.tif,80,30,40,40,2.0,cat,{frame},\n" for frame in (1, 2)]
    table = tmp_path / "found.csv"
    table.write_text("".join(["image,x,y,width,height,score,label,frame,time\n", *rows]))
    with pytest.raises(ValueError, match=r"line 3: a\.tif has rows for several frames"):
        Dataset.read(table)
