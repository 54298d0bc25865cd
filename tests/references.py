"""Plain NumPy statements of what the kernels compute."""

import numpy as np

from boostlocal.plugin import TABLE_UNIT


def grey(rgb):
    return ((rgb.astype(int) @ [9798, 19235, 3735] + 16384) >> 15).astype(np.uint8)


def halve(image):
    height, width = (side // 2 for side in image.shape)
    blocks = image[: 2 * height, : 2 * width].reshape(height, 2, width, 2).astype(int)
    return ((blocks.sum(axis=(1, 3)) + 2) >> 2).astype(np.uint8)


def resample(image, ratios, corner, size):
    values = image.astype(np.int64)
    for axis, ratio, start, count in zip((1, 0), ratios, corner, size, strict=True):
        last = values.shape[axis] - 1
        position = np.clip((np.arange(start, start + count) + 0.5) * ratio - 0.5, 0, last)
        first = np.floor(position).astype(int)
        share = np.expand_dims(np.rint(256 * (position - first)).astype(int), 1 - axis)
        second = np.minimum(first + 1, last)
        values = values.take(first, axis) * (256 - share) + values.take(second, axis) * share
    return ((values + 32768) >> 16).astype(np.uint8)


def warp(channels, fixed, size, reflect):
    """One patch, for a map (a, b, c, d, e, f, spread) with 16 fractional bits."""

    def taps(position, length):
        last = length - 1 << 16
        if reflect and last:
            position = last - np.abs(last - position % (2 * last))
        first, share = np.divmod(np.clip(position, 0, last) >> 8, 256)
        return (first, 256 - share), (np.minimum(first + 1, length - 1), share)

    (a, b, c, d, e, f, spread), (y, x) = fixed, np.mgrid[: size[1], : size[0]]
    total = sum(
        channels[:, row, column] * down * across
        for dy in (-spread, spread)
        for dx in (-spread, spread)
        for row, down in taps(d * x + e * y + f + dy, channels.shape[1])
        for column, across in taps(a * x + b * y + c + dx, channels.shape[2])
    )
    return (total + (1 << 17) >> 18).astype(np.uint8)


def channel_of(channels, channel):
    padded = np.pad(channels[0].astype(int), 1, mode="edge")
    if channel == 1:
        return np.abs(padded[1:-1, 2:] - padded[1:-1, :-2])
    if channel == 2:
        return np.abs(padded[2:, 1:-1] - padded[:-2, 1:-1])
    return channels[{0: 0, 3: 1, 4: 2}[channel]].astype(int)


def block_means(values, width, height):
    if width > height:
        half = block_means(values, width // 2, height)
        return (half[:, : -width // 2] + half[:, width // 2 :] + 1) >> 1
    if height > 1:
        half = block_means(values, width, height // 2)
        return (half[: -height // 2] + half[height // 2 :] + 1) >> 1
    return values


def block_sums(values, width, height):
    return np.lib.stride_tricks.sliding_window_view(values, (height, width)).sum(axis=(2, 3))


def codes(channels, row, x, y, exact=False):
    """One comparison feature's codes on the windows whose corners are (x, y)."""
    channel, width, height, *corners = row.tolist()
    blocks = (block_sums if exact else block_means)(channel_of(channels, channel), width, height)
    centre, *others = (blocks[y + dy, x + dx] for dx, dy in np.reshape(corners, (9, 2)))
    return sum((other >= centre) * (1 << bit) for bit, other in enumerate(others))


def scan(channels, cascade, levels):
    """The sorted (level, x, y, score) of the windows that pass a cascade of tables."""
    hits = []
    for number, level in enumerate(levels):
        source = list(channels)
        for _ in range(level.octave):
            source = [halve(plane) for plane in source]
        y, x = np.mgrid[: level.rows, : level.columns].reshape(2, -1) * level.step
        size = (x.max() + cascade.window[0] + 2, y.max() + cascade.window[1] + 2)
        where = (level.ratio_x, level.ratio_y), (level.x - 1, level.y - 1), size
        resized = [resample(plane, *where) for plane in source]
        scores, alive = np.zeros(len(x)), np.ones(len(x), bool)
        for stage in cascade.stages:
            scores = scores * stage.carry
            for weak in stage.weaks:
                (feature,) = weak.features
                code = codes(resized, feature.parameters, x + 1, y + 1, feature.type.exact)
                scores += weak.state["table"][code] * TABLE_UNIT
            alive &= scores >= stage.threshold
        found = zip(x[alive] + level.x, y[alive] + level.y, scores[alive], strict=True)
        hits += [(number, *hit) for hit in found]
    return sorted(hits)


def leaders(boxes, overlap, containment):
    chosen, found = [], []
    for i, box in enumerate(boxes):
        for j in chosen:
            sides = np.minimum(box[2:], boxes[j][2:]) - np.maximum(box[:2], boxes[j][:2])
            common = np.maximum(sides, 0).prod()
            areas = [(b[2:] - b[:2]).prod() for b in (box, boxes[j])]
            if common > overlap * (sum(areas) - common) or common > containment * min(areas):
                found.append(j)
                break
        else:
            chosen.append(i)
            found.append(i)
    return found
