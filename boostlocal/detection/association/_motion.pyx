"""The loops over tracks. `tracks` is a record array with `motion.FIELDS`, and `model` a `Model`.

Every box has an area, and every row number is in range.
"""

from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int64_t, uint8_t


cdef inline double sign(double value) noexcept nogil:
    return (value > 0) - (value < 0)


def predict(tracks, model):
    """Move every track on by one frame."""
    cdef double[:, :] centre = tracks["centre"], velocity = tracks["velocity"]
    cdef double[:, :] mean = tracks["mean_velocity"], predicted = tracks["predicted_velocity"]
    cdef double[:] position_variance = tracks["position_variance"]
    cdef double[:] covariance = tracks["covariance"]
    cdef double[:] velocity_variance = tracks["velocity_variance"]
    cdef int64_t[:] misses = tracks["misses"]
    cdef double reversion = model.reversion, acceleration = model.acceleration
    cdef Py_ssize_t i, axis
    with nogil:
        for i in range(centre.shape[0]):
            for axis in range(2):
                if misses[i]:
                    velocity[i, axis] += reversion * (mean[i, axis] - velocity[i, axis])
                centre[i, axis] += velocity[i, axis]
                predicted[i, axis] = velocity[i, axis]
            position_variance[i] += 2 * covariance[i] + velocity_variance[i]
            covariance[i] += velocity_variance[i]
            velocity_variance[i] += acceleration * acceleration
            misses[i] += 1


def correct(
    tracks,
    const int64_t[:] rows,
    const double[:, :] xyxy,
    const uint8_t[:] weak,
    const double[:] spread,
    model,
):
    """Update the track in each of `rows`. The other arrays have an entry for each of these."""
    cdef double[:, :] centre = tracks["centre"], sides = tracks["sides"]
    cdef double[:, :] velocity = tracks["velocity"], mean = tracks["mean_velocity"]
    cdef double[:, :] correction = tracks["correction"]
    cdef double[:] position_variance = tracks["position_variance"]
    cdef double[:] covariance = tracks["covariance"]
    cdef double[:] velocity_variance = tracks["velocity_variance"]
    cdef double[:] unsteadiness = tracks["unsteadiness"], visible = tracks["visible"]
    cdef int64_t[:] hits = tracks["hits"], misses = tracks["misses"]
    cdef int64_t settled_hits = model.settled_hits
    cdef double box_noise = model.box_noise, weak_box_noise = model.weak_box_noise
    cdef double surprising = model.surprising, mean_frames = model.mean_frames
    cdef double clear_change = model.clear_change, scale_rate = model.scale_rate
    cdef double uncovering_rate = model.uncovering_rate, covering_rate = model.covering_rate
    cdef double[2] innovation
    cdef double[2] seen
    cdef double area, growth, edge, rate, moved, surprise, noise
    cdef double position_gain, velocity_gain, departure, departed
    cdef bint settled, reshaped
    cdef Py_ssize_t i, k, axis
    with nogil:
        for k in range(rows.shape[0]):
            i = rows[k]
            settled = hits[i] >= settled_hits
            area = sides[i, 0] * sides[i, 1]
            seen[0] = xyxy[k, 2] - xyxy[k, 0]
            seen[1] = xyxy[k, 3] - xyxy[k, 1]
            visible[i] = seen[0] * seen[1] / area
            reshaped = fabs(log(seen[0] * sides[i, 1] / (seen[1] * sides[i, 0]))) > clear_change

            # Measure the move at one edge of the box: -1 for the low one, 1 for the high one.
            moved = 0
            for axis in range(2):
                growth = seen[axis] - sides[i, axis]
                innovation[axis] = xyxy[k, axis] + seen[axis] / 2 - centre[i, axis]
                if not settled and fabs(growth) > clear_change * sides[i, axis]:
                    edge = sign((innovation[axis] + velocity[i, axis]) * growth)  # The faster.
                elif hits[i] > 1:
                    edge = -sign(innovation[axis] * growth)  # The nearer to its expected place.
                else:
                    edge = 0  # The centre.
                innovation[axis] += edge * growth / 2
                moved += innovation[axis] * innovation[axis] / area
                if weak[k]:
                    continue
                if not settled:
                    rate = 1
                elif reshaped:
                    rate = uncovering_rate if growth > 0 else covering_rate
                else:
                    rate = scale_rate
                sides[i, axis] += rate * growth
                centre[i, axis] -= edge * rate * growth / 2  # That edge stays in its place.

            surprise = moved - surprising * spread[k]
            if surprise > 0 and misses[i] == 1:
                position_variance[i] += surprise
                covariance[i] += surprise
                velocity_variance[i] += surprise
            noise = weak_box_noise if weak[k] else box_noise
            position_gain = position_variance[i] / (position_variance[i] + noise * noise)
            velocity_gain = covariance[i] / (position_variance[i] + noise * noise)
            velocity_variance[i] -= velocity_gain * covariance[i]
            covariance[i] *= 1 - position_gain
            position_variance[i] *= 1 - position_gain

            # The first velocities are the least certain, so they fade faster than in a plain mean.
            rate = max(2.0 / (hits[i] + 1), 1 / mean_frames)
            departed = 0
            for axis in range(2):
                correction[i, axis] = position_gain * innovation[axis]
                centre[i, axis] += correction[i, axis]
                velocity[i, axis] += velocity_gain * innovation[axis]
                departure = velocity[i, axis] - mean[i, axis]
                mean[i, axis] += rate * departure
                if settled:
                    departed += departure * departure / area
            unsteadiness[i] += rate * (departed - unsteadiness[i])
            hits[i] += 1
            misses[i] = 0


def measure_edges(
    tracks, frame, double least_speed, double[:, :] share_outside, uint8_t[:, :] outwards
):
    """Fill in what `motion.at_the_edge` returns."""
    cdef double[:, :] centre = tracks["centre"], sides = tracks["sides"]
    cdef double[:, :] mean = tracks["mean_velocity"]
    cdef double width = frame[0], height = frame[1], half, offset
    cdef Py_ssize_t i, axis
    with nogil:
        for i in range(centre.shape[0]):
            for axis in range(2):
                half = (height if axis else width) / 2
                offset = centre[i, axis] - half
                share_outside[i, axis] = (fabs(offset) - half) / sides[i, axis] + 0.5
                outwards[i, axis] = sign(offset) * mean[i, axis] > least_speed * sides[i, axis]


def find_nearby(
    tracks,
    const double[:] reach,
    const double[:, :] xyxy,
    const uint8_t[:] weak,
    const int64_t[:] order,
    const double[:] reached,
    model,
    int64_t[:, :] pairs,
    double[:, :] measures,
):
    """Write a column for each pair that `motion.nearby` returns, and return their number.

    `order` sorts the boxes by their left side, and none of the first k + 1 in that order ends to
    the right of reached[k]. Pairs for which there is no room are counted but not written.
    """
    cdef double[:, :] centre = tracks["centre"], sides = tracks["sides"]
    cdef double sides_noise = model.sides_noise, partial_cost = model.partial_cost
    cdef double[2] gap
    cdef double[2] seen
    cdef double size, across, down, offset, distance, cost, shape_cost
    cdef Py_ssize_t i, j, k, axis, start, stop, count = 0
    with nogil:
        for i in range(centre.shape[0]):
            size = sqrt(sides[i, 0] * sides[i, 1])
            across, down = sides[i, 0] / 2 + reach[i] * size, sides[i, 1] / 2 + reach[i] * size
            start, stop = 0, order.shape[0]
            while start < stop:  # Bisect for the first box that reaches far enough.
                k = (start + stop) // 2
                if reached[k] < centre[i, 0] - across:
                    start = k + 1
                else:
                    stop = k
            for k in range(start, order.shape[0]):
                j = order[k]
                if xyxy[j, 0] > centre[i, 0] + across:
                    break
                if xyxy[j, 1] > centre[i, 1] + down or xyxy[j, 3] < centre[i, 1] - down:
                    continue
                for axis in range(2):
                    seen[axis] = xyxy[j, axis + 2] - xyxy[j, axis]
                    offset = fabs(xyxy[j, axis] + seen[axis] / 2 - centre[i, axis])
                    gap[axis] = max(offset - fabs(seen[axis] - sides[i, axis]) / 2, 0.0) / size
                distance = gap[0] * gap[0] + gap[1] * gap[1]
                if distance > reach[i] * reach[i]:
                    continue
                shape_cost = 0
                for axis in range(2):
                    cost = log(seen[axis] / sides[i, axis]) / sides_noise
                    if cost < 0 and not weak[j]:
                        shape_cost += min(cost * cost, partial_cost)
                    else:
                        shape_cost += cost * cost
                if count < pairs.shape[1]:
                    pairs[0, count], pairs[1, count] = i, j
                    measures[0, count], measures[1, count] = gap[0], gap[1]
                    measures[2, count], measures[3, count] = distance, shape_cost
                count += 1
    return count


def median(const double[:, :] vectors, const uint8_t[:] chosen, double[::1] scratch):
    """The median x and y of the chosen rows, of which there is one at least."""
    cdef double[2] result
    cdef Py_ssize_t i, axis, count
    with nogil:
        for axis in range(2):
            count = 0
            for i in range(vectors.shape[0]):
                if chosen[i]:
                    scratch[count] = vectors[i, axis]
                    count += 1
            result[axis] = select(&scratch[0], count, count // 2)
            result[axis] = (result[axis] + select(&scratch[0], count, (count - 1) // 2)) / 2
    return result[0], result[1]


cdef double select(double *values, Py_ssize_t count, Py_ssize_t rank) noexcept nogil:
    """The value that sorting would put at `rank`, by Hoare's quickselect."""
    cdef Py_ssize_t low = 0, high = count - 1, i, j
    cdef double pivot
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while pivot < values[j]:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        if j < rank:
            low = i
        if rank < i:
            high = j
    return values[rank]


def mark_alike(tracks, const double[:, :] velocities, other, double tolerance, uint8_t[:] alike):
    """Fill in what `flow.are_alike` returns."""
    cdef double[:, :] sides = tracks["sides"]
    cdef double[:] variance = tracks["velocity_variance"]
    cdef double x = other[0], y = other[1], across, down, limit
    cdef Py_ssize_t i
    with nogil:
        for i in range(sides.shape[0]):
            across, down = velocities[i, 0] - x, velocities[i, 1] - y
            limit = (tolerance * tolerance + variance[i]) * sides[i, 0] * sides[i, 1]
            alike[i] = across * across + down * down < limit
