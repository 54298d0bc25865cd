"""Reads lists of numbers without making an object for each."""

from cpython.conversion cimport PyOS_string_to_double
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport int64_t

cdef enum:
    EXACT_DIGITS = 15  # A double holds any whole number of this length.


cdef inline bint is_space(char letter) noexcept:
    return letter == c" " or c"\t" <= letter <= c"\r"


cdef const char *read_number(const char *start, double *value) except NULL:
    """Give the place after the number. Most are small and whole, which needs no rounding."""
    cdef bint negative = start[0] == c"-"
    cdef const char *digits = start + negative
    cdef const char *at = digits
    cdef char *end
    cdef int64_t whole = 0
    while c"0" <= at[0] <= c"9" and at - digits < EXACT_DIGITS:
        whole = 10 * whole + (at[0] - c"0")
        at += 1
    if at > digits:
        at += at[0] == c"."
        if not at[0] or is_space(at[0]):
            value[0] = -<double>whole if negative else <double>whole
            return at
    value[0] = PyOS_string_to_double(start, &end, NULL)
    if end[0] and not is_space(end[0]):
        raise ValueError("a number runs on into other text")
    return end


def read_lists(list texts, double[::1] values, int64_t[::1] counts):
    """Put the texts' numbers end to end in `values`, and count each text's. Raises ValueError.

    The texts hold no NUL. `values` has room for (length + 1) // 2 numbers from each.
    """
    cdef Py_ssize_t item, total = 0
    cdef const char *at
    for item in range(len(texts)):
        at = PyUnicode_AsUTF8AndSize(texts[item], NULL)
        counts[item] = 0
        while at[0]:
            if is_space(at[0]):
                at += 1
            else:
                at = read_number(at, &values[total])
                total += 1
                counts[item] += 1
