"""Track a generated object that grows, vanishes and comes back elsewhere. Writes tracking.png."""

import numpy as np
from PIL import Image, ImageDraw

import boostlocal

rng = np.random.default_rng(0)


def texture(cells: tuple[int, int], size: tuple[int, int], low: int, high: int) -> Image.Image:
    return Image.fromarray(rng.integers(low, high, (*cells, 3), np.uint8)).resize(size)


background, thing = texture((18, 24), (320, 240), 60, 160), texture((6, 6), (96, 96), 0, 256)


def frame_at(time: int) -> Image.Image:
    frame, side = background.copy(), 40 + min(time, 40) // 2
    if not 40 <= time < 60:
        corner = (30 + 2 * time, 40 + time // 2) if time < 40 else (400 - 3 * time, 150)
        frame.paste(thing.resize((side, side)), corner)
    return frame


tracker = boostlocal.Tracker(frame_at(0), (30, 40, 40, 40))
sheet, shown = Image.new("RGB", (4 * 324 - 4, 240), "white"), (1, 39, 50, 65)
for time in range(1, 66):
    frame = frame_at(time)
    seen = tracker.update(frame)
    if time in shown:
        canvas = ImageDraw.Draw(frame)
        canvas.rectangle(seen.xyxy, outline="red" if seen.lost else "lime", width=3)
        caption = f"frame {time + 1}, score {seen.score:.2f}" + ", lost" * seen.lost
        canvas.text((8, 6), caption, "white", font_size=18, stroke_width=2, stroke_fill="black")
        sheet.paste(frame, (324 * shown.index(time), 0))
        print(caption)
sheet.save("tracking.png", optimize=True)
