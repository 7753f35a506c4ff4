# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
# cython: infer_types=True, auto_pickle=False
"""Every loop over pixels and runs. Cython compiles this file, and `compiled.py` loads the result.

Indexing is unchecked, so whatever Python can call checks its sizes first, and trusts no array's
content. A pixel is `size` bytes, read as one little-endian number. Runs are a value each, and
edges: where each run starts, and lastly where the last one ends.
"""

import os

import cython
import numpy as np
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING, PyByteArray_Resize
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memcpy, memmove, memset

Int = cython.typedef(cython.longlong)
Ints = cython.typedef(cython.p_longlong)
Word = cython.typedef(cython.ulonglong)
Bytes = cython.typedef(cython.p_const_uchar)

SUB = cython.declare(cython.const[Int], 1)
UP = cython.declare(cython.const[Int], 2)
AVERAGE = cython.declare(cython.const[Int], 3)
PAETH = cython.declare(cython.const[Int], 4)

# The pixels that are scanned at once, so that the scan's own lists stay in the fastest cache.
BLOCK = cython.declare(cython.const[Int], 8192)
# Where runs are shorter than this on average, pixels are both smaller and quicker.
SHORTEST_MEAN_RUN = cython.declare(cython.const[Int], 8)
MOST_RUNS = cython.declare(cython.const[Int], 1 << 22)
MOST_PIXELS = cython.declare(cython.const[Int], 0xFFFFFFFF)
NO_AREA = cython.declare(cython.const[cython.double], 1e-9)
# Drawn afresh in each process, so that no file can be made to collide in a hash table.
SALT = cython.declare(Word, int.from_bytes(os.urandom(8)) | 1)


@cython.cfunc
def _require(holds: cython.bint) -> cython.void:
    if not holds:
        raise AssertionError("the kernel was given sizes that do not fit")


@cython.cclass
class Numbers:
    """A list of 64-bit integers. Room is made for many at once, and is then filled unchecked."""

    store: bytearray
    at: Ints
    count = cython.declare(Int, visibility="readonly")
    room: Int

    def __cinit__(self):
        self.store = bytearray()

    @cython.cfunc
    @cython.final
    def reserve(self, more: Int) -> Ints:
        """Make room for `more` after `count`. Gives `at`, which may have moved."""
        _require(0 <= more < cython.cast(Int, 1) << 56)
        if self.count + more > self.room:
            room: Int = max(self.count + more, 2 * self.room)
            PyByteArray_Resize(self.store, 8 * room)
            self.at, self.room = cython.cast(Ints, PyByteArray_AS_STRING(self.store)), room
        return self.at

    @cython.cfunc
    @cython.final
    def append(self, number: Int) -> cython.void:
        if self.count == self.room:
            self.reserve(64)
        self.at[self.count] = number
        self.count += 1

    @cython.cfunc
    @cython.final
    def zeroed(self, count: Int) -> Ints:
        self.count = 0
        memset(self.reserve(count + 1), 0, 8 * count)
        return self.at

    @cython.cfunc
    @cython.final
    def array(self):
        """Hand the numbers over to NumPy, which ends this list's use."""
        PyByteArray_Resize(self.store, 8 * self.count)
        return np.frombuffer(self.store, np.int64)


@cython.cfunc
@cython.exceptval(check=False)
@cython.nogil
def _compare(first: cython.p_const_void, second: cython.p_const_void) -> cython.int:
    a: Word = cython.cast(Ints, first)[0]
    b: Word = cython.cast(Ints, second)[0]
    return (a > b) - (a < b)


@cython.cfunc
@cython.exceptval(check=False)
def _sort(numbers: Ints, count: Int) -> cython.void:
    """As unsigned numbers. Most lists here are two long."""
    if count == 2:
        if _compare(numbers, numbers + 1) > 0:
            numbers[0], numbers[1] = numbers[1], numbers[0]
    elif count > 2:
        qsort(numbers, count, 8, _compare)


# Finding runs. A real map changes value at one pixel in a hundred, where no branch predictor can
# foresee it. So these loops do not branch on pixels: they always write, and count conditionally.


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _load(pixel: Bytes, size: Int) -> Word:
    value: Word = 0
    if size == 3:  # Through memory, it would stall.
        return pixel[0] | pixel[1] << 8 | pixel[2] << 16
    memcpy(cython.address(value), pixel, size)
    return value


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _changes(pixels: Bytes, size: Int, x: Int, count: Int) -> Word:
    """Not 0 if any of 1, 8 or 32 pixels from `x` differs from the one before it."""
    pixels += x * size
    if count == 1 and size == 3:  # Two loads, which stay within the two pixels.
        return _load(pixels - 1, 4) >> 8 ^ _load(pixels - 3, 4) & 0xFFFFFF
    if count == 1 or size == 0:
        return _load(pixels, size) ^ _load(pixels - size, size)
    first: Word = _load(pixels, 8)
    found: Word = first ^ _load(pixels - size, 8)
    at: Int
    for at in range(8, count * size, 8):
        found |= _load(pixels + at, 8) ^ (_load(pixels + at - 3, 8) if size == 3 else first)
    return found


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _starts(a: Bytes, a_size: Int, b: Bytes, b_size: Int, count: Int, starts: Ints) -> Int:
    """List where either of two maps changes in 1 to `BLOCK` pixels. A size of 0 is no map.

    It narrows those places down to groups of 32 pixels, then to groups of 8, and then to pixels.
    """
    wide = cython.declare(cython.int[256])
    narrow = cython.declare(cython.int[1024])
    wides: Int = 0
    narrows: Int = 0
    found: Int = 1
    group: Int
    step: Int
    x: Int
    rest: Int = (count - 1) // 32 * 32 + 1
    for x in range(1, rest, 32):
        wide[wides] = x
        wides += _changes(a, a_size, x, 32) | _changes(b, b_size, x, 32) != 0
    for group in range(wides):
        for step in range(4):
            narrow[narrows] = x = wide[group] + 8 * step
            narrows += _changes(a, a_size, x, 8) | _changes(b, b_size, x, 8) != 0
    while rest + 8 <= count:
        narrow[narrows] = rest
        narrows += _changes(a, a_size, rest, 8) | _changes(b, b_size, rest, 8) != 0
        rest += 8
    starts[0] = 0
    for group in range(narrows):
        x = narrow[group]
        if a_size == 1 and b_size <= 1:
            found += _set_bytes(_changes(a, 1, x, 8) | _changes(b, b_size, x, 8), x, starts + found)
            continue
        for step in range(8):
            starts[found] = x + step
            found += _changes(a, a_size, x + step, 1) | _changes(b, b_size, x + step, 1) != 0
    for x in range(rest, count):
        starts[found] = x
        found += _changes(a, a_size, x, 1) | _changes(b, b_size, x, 1) != 0
    return found


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _set_bytes(word: Word, offset: Int, places: Ints) -> Int:
    """List the bytes of a word that are not 0. There is nearly always one or two."""
    ones: Word = 0x0101010101010101
    ruler: Word = 0x0001020304050607
    bits: Word = ((word & 127 * ones) + 127 * ones | word) >> 7 & ones
    count: Int = bits * ones >> 56
    at: Int
    for at in range(0, count, 2):
        # The lowest bit shifts the ruler, whose top byte then reads that bit's place.
        places[at] = offset + ((bits & ~bits + 1) * ruler >> 56)
        bits &= bits - 1
        places[at + 1] = offset + ((bits & ~bits + 1) * ruler >> 56)
        bits &= bits - 1
    return count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _scan_as(pixels: Bytes, count: Int, size: Int, starts: Ints, values: Ints) -> Int:
    found: Int = _starts(pixels, size, pixels, 0, count, starts)
    run: Int
    for run in range(found):
        values[run] = _load(pixels + starts[run] * size, size)
    return found


@cython.cfunc
@cython.exceptval(check=False)
def _scan(pixels: Bytes, count: Int, size: Int, starts: Ints, values: Ints) -> Int:
    """List the runs of a block. Each size is spelt out, so that it gets a loop of its own."""
    if size == 1:
        return _scan_as(pixels, count, 1, starts, values)
    if size == 2:
        return _scan_as(pixels, count, 2, starts, values)
    if size == 3:
        return _scan_as(pixels, count, 3, starts, values)
    if size == 4:
        return _scan_as(pixels, count, 4, starts, values)
    return _scan_as(pixels, count, 8, starts, values)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_noise(runs: Int, pixels: Int) -> cython.bint:
    """Judged as the pixels come, so that little is wasted on a photo."""
    return runs > min(BLOCK + pixels // SHORTEST_MEAN_RUN, MOST_RUNS)


@cython.cfunc
def _add_runs(
    pixels: Bytes, count: Int, size: Int, offset: Int, values: Numbers, edges: Numbers
) -> cython.void:
    """Append the runs of any number of pixels, which lie at `offset`. There is room for an edge."""
    done: Int = 0
    while done < count:
        block: Int = min(count - done, BLOCK)
        starts: Ints = edges.reserve(block + 1) + edges.count
        found: Int = _scan(
            pixels + done * size, block, size, starts, values.reserve(block) + values.count
        )
        run: Int
        for run in range(found):
            starts[run] += offset + done
        edges.count = values.count = values.count + found
        done += block


@cython.cfunc
def _finished(values: Numbers, edges: Numbers, end: Int) -> tuple:
    edges.append(end)
    return values.array(), edges.array()


def find_runs(data: cython.const[cython.uchar][::1], size: Int, width: Int, or_none: cython.bint):
    """The runs of pixels, cut after every `width`. With `or_none`, None if they are noise."""
    _require(size in (1, 2, 3, 4, 8) and 0 < width <= len(data) // size)
    count: Int = len(data) // size
    values, edges = Numbers(), Numbers()
    done: Int = 0
    while done < count:
        block: Int = min(count - done, width - done % width, BLOCK)
        _add_runs(cython.address(data[done * size]), block, size, done, values, edges)
        done += block
        if or_none and _is_noise(values.count, done):
            return None
    return _finished(values, edges, count)


def find_runs_down(data: cython.const[cython.uchar][::1], size: Int, width: Int):
    """The runs of the transposed pixels, which are found without transposing them."""
    _require(size in (1, 2, 3, 4, 8) and 0 < width <= len(data) // size)
    stride: Int = width * size
    height: Int = len(data) // stride
    pixels: Bytes = cython.address(data[0])
    changes, columns, values, edges = Numbers(), Numbers(), Numbers(), Numbers()
    places: Ints = columns.zeroed(width + 1)
    differing = cython.declare(Int[8])
    x: Int
    y: Int
    at: Int
    byte: Int
    for x in range(width):
        changes.append(x)
        changes.append(0)
    for y in range(1, height):
        row: Bytes = pixels + y * stride
        x = -1
        for at in range(0, stride, 8):
            word: Word = (
                _load(row + at, 8) ^ _load(row + at - stride, 8)
                if at + 8 <= stride
                else _load(row + at, stride - at) ^ _load(row + at - stride, stride - at)
            )
            for byte in range(_set_bytes(word, at, differing) if word else 0):
                if differing[byte] >= (x + 1) * size:
                    x = differing[byte] // size
                    changes.append(x)
                    changes.append(y)
    for at in range(0, changes.count, 2):
        places[changes.at[at] + 1] += 1
    for x in range(width):
        places[x + 1] += places[x]
    runs: Int = places[width]
    values.reserve(runs)
    edges.reserve(runs)
    run: Int
    for run in range(runs):
        x, y = changes.at[2 * run], changes.at[2 * run + 1]
        values.at[places[x]] = _load(pixels + y * stride + x * size, size)
        edges.at[places[x]] = x * height + y
        places[x] += 1
    values.count = edges.count = runs
    return _finished(values, edges, width * height)


def fill_runs(
    values: cython.const[Int][::1], edges: cython.const[Int][::1], size: Int, out: cython.uchar[::1]
):
    """Write the pixels of runs."""
    _require(0 < size <= 8 and len(edges) == len(values) + 1)
    count: Int = len(out) // size
    mask: Word = ~cython.cast(Word, 0) >> 64 - 8 * size
    step: Int = 8 // size * size
    spread: Word = 0
    at: Int
    run: Int
    for at in range(8 // size):
        spread |= cython.cast(Word, 1) << 8 * size * at
    pixels: cython.p_uchar = cython.address(out[0])
    for run in range(len(values)):
        at, end = edges[run], edges[run + 1]
        if not 0 <= at <= end <= count:
            _require(False)
        word: Word = (values[run] & mask) * spread
        at, end = at * size, end * size
        # Whole words overshoot into the next runs, which are written later.
        while at < end and at + 32 <= count * size:
            memcpy(pixels + at, cython.address(word), 8)
            memcpy(pixels + at + step, cython.address(word), 8)
            memcpy(pixels + at + 2 * step, cython.address(word), 8)
            memcpy(pixels + at + 3 * step, cython.address(word), 8)
            at += 4 * step
        while at < end:
            memcpy(pixels + at, cython.address(word), size)
            at += size


# Counting.


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _slot(slots: Ints, mask: Int, firsts: Ints, seconds: Ints, first: Int, second: Int) -> Ints:
    """Where a hash table has the pair's number, counted from 1, or else the 0 that will get it."""
    mixed: Word = (first * SALT + second) * SALT
    at: Int = ((mixed ^ mixed >> 32) * SALT >> 32) & mask
    while slots[at] and (firsts[slots[at] - 1] != first or seconds[slots[at] - 1] != second):
        at = at + 1 & mask
    return slots + at


def count_pairs(
    first_values: cython.const[Int][::1],
    first_edges: cython.const[Int][::1],
    second_values: cython.const[Int][::1],
    second_edges: cython.const[Int][::1],
    with_runs: cython.bint,
):
    """Lay two maps' runs over each other, and count the pixels of each pair of values.

    Gives the pairs as two columns, and their counts. Then comes the overlay, if it is wanted: runs
    whose values are positions in those columns. That is a map again, to lay a third one over.
    """
    _require(len(first_edges) == len(first_values) + 1 > 1)
    _require(len(second_edges) == len(second_values) + 1 > 1)
    table, firsts, seconds, counts = Numbers(), Numbers(), Numbers(), Numbers()
    values, edges = Numbers(), Numbers()
    if with_runs:
        values.reserve(len(first_values) + len(second_values))
        edges.reserve(len(first_values) + len(second_values))
    first_runs: Int = len(first_values)
    second_runs: Int = len(second_values)
    i: Int = 0
    j: Int = 0
    runs: Int = 0
    pairs: Int = 0
    room: Int = 0
    at: Int = 0
    row: Int
    while i < first_runs and j < second_runs:
        firsts.count = seconds.count = counts.count = pairs
        room = max(4 * room, 256)
        a: Ints = firsts.reserve(room - pairs)
        b: Ints = seconds.reserve(room - pairs)
        sums: Ints = counts.reserve(room - pairs)
        slots: Ints = table.zeroed(8 * room)
        for row in range(pairs):
            _slot(slots, 8 * room - 1, a, b, a[row], b[row])[0] = row + 1
        while i < first_runs and j < second_runs and pairs < room:
            slot: Ints = _slot(slots, 8 * room - 1, a, b, first_values[i], second_values[j])
            if not slot[0]:
                a[pairs], b[pairs], sums[pairs] = first_values[i], second_values[j], 0
                slot[0] = pairs = pairs + 1
            first_end, second_end = first_edges[i + 1], second_edges[j + 1]
            end: Int = min(first_end, second_end)
            row = slot[0] - 1
            sums[row] += end - at
            if with_runs:
                values.at[runs], edges.at[runs] = row, at
                runs += 1
            i += first_end <= second_end
            j += second_end <= first_end
            at = end
    firsts.count = seconds.count = counts.count = pairs
    values.count = edges.count = runs
    overlay = _finished(values, edges, at) if with_runs else None
    return firsts.array(), seconds.array(), counts.array(), overlay


def count_sorted(data: cython.const[cython.uchar][::1], size: Int, width: Int):
    """Split each distinct one of sorted keys into its upper bits and the lower `width`.

    Gives those as two columns, and their counts. Nearly every key of noise differs from the last.
    """
    _require(size in (4, 8) and len(data) >= size and 0 <= width < 64)
    count: Int = len(data) // size
    table = np.empty((3, count), np.int64)
    out: Int[:, ::1] = table
    keys: Bytes = cython.address(data[0])
    last: Word = _load(keys, size)
    row: Int = 0
    start: Int = 0
    at: Int
    for at in range(count):
        key: Word = _load(keys + 4 * at, 4) if size == 4 else _load(keys + 8 * at, 8)
        row += key != last
        start = at if key != last else start
        out[0, row], out[1, row] = key >> width, key ^ key >> width << width
        out[2, row], last = at + 1 - start, key
    used = table[:, : row + 1]
    return tuple(used if 2 * row > count else used.copy())


# The pixels of each pair of bytes, and which rows of that table are in use. Clearing all of it
# would take a fifth of the time for a small map. The GIL is held for as long as it is needed.
BINS = cython.declare(cython.uint[65536])
IS_USED = cython.declare(cython.uchar[256])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _bin(a: Bytes, a_size: Int, b: Bytes, b_size: Int, x: Int, pixels: Int) -> Word:
    """Count the values at `x`. Gives their bits that no byte has."""
    first: Word = _load(a + x * a_size, a_size)
    second: Word = _load(b + x * b_size, b_size)
    BINS[(first << 8) + second & 0xFFFF] += pixels
    return (first | second) >> 8


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _count_as(a: Bytes, a_size: Int, b: Bytes, b_size: Int, count: Int, starts: Ints) -> Word:
    """Not 0 if it met a value that is no byte, and stopped."""
    excess: Word = 0
    done: Int = 0
    noisy_until: Int = 0
    at: Int
    while done < count and not excess:
        block: Int = min(count - done, BLOCK)
        if done < noisy_until and block == BLOCK:
            memset(IS_USED, 1, 256)
            for at in range(BLOCK // 2):
                excess |= _bin(a, a_size, b, b_size, at, 1)
                excess |= _bin(a, a_size, b, b_size, at + BLOCK // 2, 1)
        else:
            found: Int = _starts(a, a_size, b, b_size, block, starts)
            starts[found] = block
            for at in range(found):
                x: Int = starts[at]
                excess |= _bin(a, a_size, b, b_size, x, starts[at + 1] - x)
                IS_USED[a[x * a_size]] = 1
            if found * SHORTEST_MEAN_RUN > 2 * block:
                noisy_until = done + 32 * BLOCK
        a, b, done = a + block * a_size, b + block * b_size, done + block
    return excess


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _count_beside(a: Bytes, a_size: Int, b: Bytes, b_size: Int, count: Int, starts: Ints) -> Word:
    if b_size == 1:
        return _count_as(a, a_size, b, 1, count, starts)
    if b_size == 2:
        return _count_as(a, a_size, b, 2, count, starts)
    if b_size == 4:
        return _count_as(a, a_size, b, 4, count, starts)
    return _count_as(a, a_size, b, 8, count, starts)


def count_bytes(
    first: cython.const[cython.uchar][::1], second: cython.const[cython.uchar][::1], count: Int
):
    """`count_pairs`, in order, straight from two maps' `count` pixels. None if a value is no byte.

    This is the usual case in a training loop, and here even noise is quick.
    """
    _require(0 < count <= MOST_PIXELS)
    size: Int = len(first) // count
    other_size: Int = len(second) // count
    _require(size in (1, 2, 4, 8) and other_size in (1, 2, 4, 8))
    scratch, firsts, seconds, counts = Numbers(), Numbers(), Numbers(), Numbers()
    starts: Ints = scratch.reserve(BLOCK + 1)
    a: Bytes = cython.address(first[0])
    b: Bytes = cython.address(second[0])
    row: Int
    column: Int
    for row in range(256):
        if IS_USED[row]:
            memset(BINS + (row << 8), 0, 256 * cython.sizeof(cython.uint))
            IS_USED[row] = 0
    excess: Word
    if size == 1:
        excess = _count_beside(a, 1, b, other_size, count, starts)
    elif size == 2:
        excess = _count_beside(a, 2, b, other_size, count, starts)
    elif size == 4:
        excess = _count_beside(a, 4, b, other_size, count, starts)
    else:
        excess = _count_beside(a, 8, b, other_size, count, starts)
    if excess:
        memset(IS_USED, 1, 256)
        return None
    for row in range(256):
        for column in range(256 if IS_USED[row] else 0):
            if BINS[row << 8 | column]:
                firsts.append(row)
                seconds.append(column)
                counts.append(BINS[row << 8 | column])
    return firsts.array(), seconds.array(), counts.array()


# PNG's filters. Each row is led by the number of its filter, and holds what each byte differs by
# from a guess. The guess is made from the pixels to the left, above, and in the corner between.


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _guess_byte(kind: Int, left: cython.int, up: cython.int, corner: cython.int) -> cython.int:
    if kind == PAETH:
        to_left: cython.int = abs(up - corner)
        to_up: cython.int = abs(left - corner)
        to_corner: cython.int = abs(left + up - 2 * corner)
        other: cython.int = up if to_up <= to_corner else corner
        return left if to_left <= min(to_up, to_corner) else other
    if kind == AVERAGE:
        return (left + up) >> 1
    return left if kind == SUB else up if kind == UP else 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _unfiltered(kind: Int, residue: Word, left: Word, up: Word, corner: Word, size: Int) -> Word:
    """A whole pixel. Paeth has to weigh its bytes only where three values meet."""
    guess: Word = 0
    shift: Int
    if kind == AVERAGE or (kind == PAETH) & (up != corner) & (left != corner) & (left != up):
        for shift in range(0, 8 * size, 8):
            byte: Word = _guess_byte(
                kind, left >> shift & 255, up >> shift & 255, corner >> shift & 255
            )
            guess |= byte << shift
    elif kind == PAETH:
        guess = left ^ up ^ corner if left != up else left
    elif kind:
        guess = left if kind == SUB else up
    # With their top bits set aside, all bytes are added at once, and none carries.
    tops: Word = 0x80808080
    return ((guess & ~tops) + (residue & ~tops)) ^ ((guess ^ residue) & tops)


@cython.final
@cython.cclass
class RowRuns:
    """The runs of an image, gathered from its filtered rows without making its pixels."""

    width: Int
    size: Int
    done: Int
    above: Int
    """The first run of the last row."""
    values: Numbers
    edges: Numbers
    residues: Numbers
    changes: Numbers

    def __cinit__(self, width: Int, size: Int):
        _require(0 < size <= 4 and 0 < width <= MOST_PIXELS)
        self.width, self.size = width, size
        self.values, self.edges = Numbers(), Numbers()
        self.residues, self.changes = Numbers(), Numbers()

    def add(self, rows: cython.const[cython.uchar][::1]) -> cython.bint:
        """False if they are noise, or so wide that room for their runs would outweigh them."""
        stride: Int = 1 + self.width * self.size
        _require(len(rows) % stride == 0 and self.done >= 0)
        y: Int
        for y in range(len(rows) // stride):
            kind: Int = rows[y * stride]
            if kind > PAETH or self.width > MOST_RUNS or _is_noise(self.values.count, self.done):
                return False
            first: Int = self.values.count
            row: Bytes = cython.address(rows[y * stride + 1])
            if kind:
                self.residues.count = self.changes.count = 0
                _add_runs(row, self.width, self.size, self.done, self.residues, self.changes)
                if kind == SUB:
                    self.unfilter(SUB)
                elif kind == UP:
                    self.unfilter(UP)
                elif kind == AVERAGE:
                    self.unfilter(AVERAGE)
                else:
                    self.unfilter(PAETH)
            else:
                _add_runs(row, self.width, self.size, self.done, self.values, self.edges)
            self.above = first
            self.done += self.width
        return True

    def finish(self) -> tuple:
        _require(self.done >= 0)
        end, self.done = self.done, -1
        return _finished(self.values, self.edges, end)

    @cython.cfunc
    @cython.inline
    def unfilter(self, kind: Int) -> cython.void:
        """Go through the stretches in which neither the residue nor the row above changes.

        In each, a pixel follows from its left neighbour by one rule. So once a pixel repeats, it
        repeats to the end of the stretch.
        """
        width: Int = self.width
        size: Int = self.size
        at: Int = self.done
        end: Int = at + width
        above: Int = self.above
        first: Int = self.values.count
        runs: Int = first
        values: Ints = self.values.reserve(width + 1)
        edges: Ints = self.edges.reserve(width + 1)
        residues, changes = self.residues.at, self.changes.at
        edges[first] = at
        changes[self.changes.count] = end
        looks_up: cython.bint = at > 0 and kind != SUB
        change: Int = 0
        left: Word = 0
        corner: Word = 0
        while at < end:
            up: Word = values[above] if looks_up else 0
            up_end: Int = edges[above + 1] + width if looks_up else end
            residue: Word = residues[change]
            residue_end: Int = changes[change + 1]
            stop: Int = residue_end if kind == SUB else min(up_end, residue_end)
            drifts: cython.bint = (kind == AVERAGE) | (kind != UP) & (residue != 0)
            value: Word = _unfiltered(kind, residue, left, up, corner, size)
            while True:
                values[runs], edges[runs] = value, at
                runs += (value != left) | (runs == first)
                left, at = value, at + 1
                if not drifts & (at < stop):
                    break
                value = _unfiltered(kind, residue, left, up, up, size)
                if value == left:
                    break
            corner, at = up, stop
            above += up_end == stop
            change += residue_end == stop
        self.values.count = self.edges.count = runs


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _unfilter_as(kind: Int, row: Bytes, out: cython.p_uchar, count: Int, size: Int) -> cython.void:
    above: Bytes = out - count
    at: Int
    for at in range(size):
        out[at] = row[at] + _guess_byte(kind, 0, above[at], 0)
    for at in range(size, count):
        out[at] = row[at] + _guess_byte(kind, out[at - size], above[at], above[at - size])


def unfilter(rows: cython.const[cython.uchar][::1], size: Int, plain: cython.uchar[:, ::1]):
    """Undo the filters byte by byte. `plain` has the row above as its first, and gets the rest."""
    count: Int = plain.shape[1]
    _require(0 < size <= count and len(rows) == (plain.shape[0] - 1) * (count + 1))
    y: Int
    for y in range(plain.shape[0] - 1):
        kind: Int = rows[y * (count + 1)]
        row: Bytes = cython.address(rows[y * (count + 1) + 1])
        out: cython.p_uchar = cython.address(plain[y + 1, 0])
        if kind == SUB:
            _unfilter_as(SUB, row, out, count, size)
        elif kind == UP:
            _unfilter_as(UP, row, out, count, size)
        elif kind == AVERAGE:
            _unfilter_as(AVERAGE, row, out, count, size)
        elif kind == PAETH:
            _unfilter_as(PAETH, row, out, count, size)
        else:
            memmove(out, row, count)


# COCO's masks: runs down the columns, by turns outside and inside.

# COCO draws a polygon's outline on a grid that is this much finer than the pixels.
FINE = cython.declare(cython.const[Int], 5)


@cython.final
@cython.cclass
class Spans(Numbers):
    """An RLE, unpacked to where each of its runs ends. Only this module's functions fill one."""

    height = cython.declare(Int, visibility="readonly")
    width = cython.declare(Int, visibility="readonly")
    area = cython.declare(Int, visibility="readonly")
    top: Int
    bottom: Int
    """The rows that it lies between, once `find_rows` has been called."""

    def counts(self) -> list:
        return [self.at[run] - (self.at[run - 1] if run else 0) for run in range(self.count)]

    def text(self) -> str:
        """A number is 5 bits a character, low bits first, and signed. See `parse_rle`."""
        characters = Numbers()
        out: cython.p_char = cython.cast(cython.p_char, characters.reserve(self.count + 1))
        length: Int = 0
        last: Int = 0
        before_last: Int = 0
        run: Int
        for run in range(self.count):
            pixels: Int = self.at[run] - (self.at[run - 1] if run else 0)
            number: Int = pixels - before_last if run > 2 else pixels
            before_last, last = last, pixels
            while not -16 <= number < 16:
                out[length] = 48 + 32 + (number & 31)
                length += 1
                number >>= 5
            out[length] = 48 + (number & 31)
            length += 1
        return out[:length].decode("ascii")

    def box(self) -> tuple:
        if not self.area:
            return 0, 0, 0, 0
        self.find_rows()
        first: Int = 1
        last: Int = self.count // 2 * 2 - 1
        while self.at[first] == self.at[first - 1]:
            first += 2
        while self.at[last] == self.at[last - 1]:
            last -= 2
        left: Int = self.at[first - 1] // self.height
        right: Int = (self.at[last] - 1) // self.height + 1
        return left, self.top, right - left, self.bottom - self.top

    @cython.cfunc
    @cython.exceptval(check=False)
    def find_rows(self) -> cython.void:
        if self.bottom:
            return
        self.top = self.height
        run: Int
        for run in range(1, self.count, 2):
            if self.at[run] > self.at[run - 1]:
                top: Int = cython.cast(cython.uint, self.at[run - 1]) % cython.cast(
                    cython.uint, self.height
                )
                bottom: Int = top + self.at[run] - self.at[run - 1]
                self.top = 0 if bottom > self.height else min(self.top, top)
                self.bottom = max(self.bottom, min(bottom, self.height))

    @cython.cfunc
    @cython.exceptval(check=False)
    def toggle(self, place: Int) -> cython.void:
        """End a run at or after the last. Two ends in one place undo each other."""
        if self.count and self.at[self.count - 1] == place:
            self.count -= 1
        else:
            self.at[self.count] = place
            self.count += 1

    @cython.cfunc
    def close(self):
        """Run on to the last pixel, and measure."""
        if (self.at[self.count - 1] if self.count else 0) < self.height * self.width:
            self.append(self.height * self.width)
        run: Int
        for run in range(1, self.count, 2):
            self.area += self.at[run] - self.at[run - 1]
        return self


@cython.cfunc
def _blank(height: Int, width: Int, room: Int) -> Spans:
    _require(0 <= height <= MOST_PIXELS and 0 <= width <= MOST_PIXELS)
    _require(cython.cast(Word, height) * width <= MOST_PIXELS)
    spans: Spans = Spans.__new__(Spans)
    spans.height, spans.width = height, width
    spans.reserve(room + 1)
    return spans


def parse_rle(text: str, height: Int, width: Int) -> Spans:
    """From compressed counts. A `ValueError` says what is wrong with them.

    From the fourth on, a number is the difference from the run two places back.
    """
    length: cython.Py_ssize_t = 0
    if not text.isascii():
        raise ValueError("`counts` holds a character outside 0 to o")
    characters: Bytes = cython.cast(Bytes, PyUnicode_AsUTF8AndSize(text, cython.address(length)))
    spans = _blank(height, width, length)
    ends: Ints = spans.at
    runs: Int = 0
    total: Int = 0
    last: Int = 0
    before_last: Int = 0
    number: Int = 0
    shift: Int = 0
    at: Int
    for at in range(length):
        digit: Int = characters[at] - 48
        if not 0 <= digit < 64:
            raise ValueError("`counts` holds a character outside 0 to o")
        if digit >= 32:
            number |= digit - 32 << shift
            shift += 5
            if shift > 30:
                raise ValueError("a number in `counts` is too long")
            continue
        number += ((digit ^ 16) - 16) * (cython.cast(Int, 1) << shift)
        before_last, last = last, number + before_last if runs > 2 else number
        if not 0 <= last <= MOST_PIXELS:
            raise ValueError("a run length is negative or too large")
        ends[runs] = total = min(total + last, MOST_PIXELS << 30)
        runs += 1
        number = shift = 0
    if shift:
        raise ValueError("`counts` ends inside a number")
    if total != height * width:
        raise ValueError(f"its runs cover {total:,} pixels, but its size has {height * width:,}")
    spans.count = runs
    return spans.close()


def spans_of(ends: cython.const[Int][::1], height: Int, width: Int) -> Spans:
    """From where the runs end. The last may be left out."""
    spans = _blank(height, width, len(ends))
    run: Int
    for run in range(len(ends)):
        spans.at[run] = ends[run]
        _require((spans.at[run - 1] if run else 0) <= spans.at[run] <= height * width)
    spans.count = len(ends)
    return spans.close()


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _along(start: Int, slope: cython.double, steps: Int) -> Int:
    """COCO's rounding, which cuts negative numbers towards 0."""
    return cython.cast(Int, start + slope * steps + 0.5)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _columns_before(x: Int, width: Int) -> Int:
    """How many columns have their middle to the left of a point of the fine grid."""
    return min(max(x + FINE // 2, 0) // FINE, width)


@cython.cfunc
@cython.exceptval(check=False)
def _crossing(x0: Int, y0: Int, x1: Int, y1: Int, x: Int) -> Int:
    """The lesser y of the step in which an edge gets from `x` to the next point of the fine grid.

    COCO walks the edge along its longer axis, from the lower end. This finds the one step.
    """
    is_steep: cython.bint = abs(y1 - y0) > abs(x1 - x0)
    if y0 > y1 if is_steep else x0 > x1:
        x0, y0, x1, y1 = x1, y1, x0, y0
    slope: cython.double
    if not is_steep:
        slope = cython.cast(cython.double, y1 - y0) / (x1 - x0)
        return min(_along(y0, slope, x - x0), _along(y0, slope, x + 1 - x0))
    slope = cython.cast(cython.double, x1 - x0) / (y1 - y0)
    steps: Int = cython.cast(Int, (x + 0.5 - x0) / slope)
    while steps > 0 and (_along(x0, slope, steps) > x) != (x0 > x):
        steps -= 1
    while y0 + steps < y1 and (_along(x0, slope, steps + 1) > x) == (x0 > x):
        steps += 1
    return y0 + steps


@cython.cfunc
def _read_ring(ring, found: Numbers) -> cython.void:
    """Add its numbers as floats. A ring lists numbers, or points, of which x and y are taken."""
    pair: cython.p_double
    for item in ring:
        pair = cython.cast(cython.p_double, found.reserve(2) + found.count)
        if not isinstance(item, (tuple, list)):
            pair[0] = item
            found.count += 1
        elif len(item) > 1:
            x, y = item[0], item[1]
            pair[0], pair[1] = x, y
            found.count += 2


@cython.cfunc
@cython.exceptval(check=False)
def _is_straight(ring: cython.p_double, count: Int) -> cython.bint:
    """Whether all points are in line. A figure of eight has no area either, but is not."""
    far_x: cython.double = 0
    far_y: cython.double = 0
    at: Int
    for at in range(2, count - 1, 2):
        x, y = ring[at] - ring[0], ring[at + 1] - ring[1]
        if abs(x) + abs(y) > abs(far_x) + abs(far_y):
            far_x, far_y = x, y
    for at in range(0, count - 1, 2):
        if not abs((ring[at] - ring[0]) * far_y - (ring[at + 1] - ring[1]) * far_x) <= NO_AREA:
            return False
    return True


def coordinates_of(rings: list):
    """All numbers of some rings, as floats."""
    found = Numbers()
    for ring in rings:
        _read_ring(ring, found)
    return found.array().view(np.float64)


def measure_polygons(polygons: list, has_points: cython.bint):
    """Each one's x1, y1, x2 and y2, which are NaN if it has no points, and three flags.

    Those say whether it has points and every ring is straight, whether a ring has an odd count of
    numbers, and whether one is NaN. With `has_points`, a polygon may also be a single ring.
    """
    extents, flags = np.full((len(polygons), 4), np.nan), np.zeros((3, len(polygons)), np.uint8)
    corners: cython.double[:, ::1] = extents
    marks: cython.uchar[:, ::1] = flags
    found, row = Numbers(), cython.declare(Int, 0)
    numbers: cython.p_double
    is_straight: cython.bint
    at: Int
    for polygon in polygons[: len(corners)]:
        first = next(iter(polygon), None) if has_points else None
        is_ring = first and not isinstance(next(iter(first)), (tuple, list))
        found.count, is_straight = 0, True
        for ring in (polygon,) if is_ring else polygon:
            start: Int = found.count
            _read_ring(ring, found)
            numbers = cython.cast(cython.p_double, found.reserve(2))
            marks[1, row] |= found.count & 1
            is_straight = is_straight and _is_straight(numbers + start, found.count - start)
        if found.count > 1:
            left, top, right, bottom = numbers[0], numbers[1], numbers[0], numbers[1]
            for at in range(0, found.count - 1, 2):
                left, right = min(left, numbers[at]), max(right, numbers[at])
                top, bottom = min(top, numbers[at + 1]), max(bottom, numbers[at + 1])
            corners[row, 0], corners[row, 1] = left, top
            corners[row, 2], corners[row, 3] = right, bottom
            marks[0, row] = is_straight
        for at in range(found.count):
            marks[2, row] |= numbers[at] != numbers[at]
        row += 1
    return extents, flags.view(np.bool_)


def draw_ring(ring: list, height: Int, width: Int, farthest: cython.double, most: Int):
    """The inside of `[x, y, x, y, ...]`, or None if its outline has over `most` runs.

    It is a `ValueError` if a coordinate is missing or beyond `farthest`.
    """
    _require(0 <= farthest <= 1e15)
    spans, points, columns = _blank(height, width, 0), Numbers(), Numbers()
    coordinate: cython.double
    for coordinate in ring:
        if not -farthest <= coordinate <= farthest:
            raise ValueError
        points.append(cython.cast(Int, FINE * coordinate + 0.5))
    if points.count % 2:
        raise ValueError
    if points.count < 6:
        return spans.close()
    fine: Ints = points.reserve(2)
    fine[points.count], fine[points.count + 1] = fine[0], fine[1]

    # An edge ends a run in each column that it crosses. Count those, to give each its place.
    low: Int = width
    high: Int = 0
    total: Int = 0
    at: Int
    x: Int
    for at in range(0, points.count, 2):
        x = _columns_before(fine[at], width)
        low, high = min(low, x), max(high, x)
        total += abs(_columns_before(fine[at + 2], width) - x)
        if total > most:
            return None
    places: Ints = columns.zeroed(high - low + 2)
    for at in range(0, points.count, 2):
        left: Int = _columns_before(min(fine[at], fine[at + 2]), width)
        for x in range(left, _columns_before(max(fine[at], fine[at + 2]), width)):
            places[x - low + 1] += 1
    for x in range(high - low):
        places[x + 1] += places[x]
    ends: Ints = spans.reserve(total + 1)
    for at in range(0, points.count, 2):
        left = _columns_before(min(fine[at], fine[at + 2]), width)
        for x in range(left, _columns_before(max(fine[at], fine[at + 2]), width)):
            y: Int = _crossing(fine[at], fine[at + 1], fine[at + 2], fine[at + 3], FINE * x + 2)
            ends[places[x - low]] = x * height + _columns_before(y, height)
            places[x - low] += 1
    for x in range(high - low):
        at = places[x - 1] if x else 0
        _sort(ends + at, places[x] - at)
    for at in range(total):
        spans.toggle(ends[at])
    return spans.close()


def union(parts: list, height: Int, width: Int) -> Spans:
    found = Numbers()
    part: Spans
    at: Int
    for part in parts:
        _require(part is not None and part.height == height and part.width == width)
        found.reserve(part.count)
        for at in range(1, part.count, 2):
            found.at[found.count] = cython.cast(Word, part.at[at - 1]) << 32 | part.at[at]
            found.count += 1
    _sort(found.at, found.count)
    spans = _blank(height, width, 2 * found.count)
    reach: Int = 0
    for at in range(found.count):
        start: Int = max(cython.cast(Int, cython.cast(Word, found.at[at]) >> 32), reach)
        if found.at[at] & MOST_PIXELS > start:
            reach = found.at[at] & MOST_PIXELS
            spans.toggle(start)
            spans.toggle(reach)
    return spans.close()


@cython.cfunc
@cython.exceptval(check=False)
def _shared(a: Spans, b: Spans) -> Int:
    """The pixels in both. `a` starts no later than `b`, and may be far larger."""
    i: Int = 0
    j: Int = a.count // 2
    while i < j:
        if a.at[(i + j) // 2 * 2 + 1] <= b.at[0]:
            i = (i + j) // 2 + 1
        else:
            j = (i + j) // 2
    pixels: Int = 0
    i, j = 2 * i + 1, 1
    while i < a.count and j < b.count:
        a_end, b_end = a.at[i], b.at[j]
        pixels += max(min(a_end, b_end) - max(a.at[i - 1], b.at[j - 1]), 0)
        i += 2 * (a_end <= b_end)
        j += 2 * (b_end <= a_end)
    return pixels


def intersect(firsts: list, seconds: list, labels: list, loose: bytes) -> list:
    """`(i, j, pixels)` for the pairs of one label that meet. `labels` are those of both lists.

    Their IoU must reach one half, unless the second is `loose`. A sweep from left to right skips
    the pairs that lie apart.
    """
    masks: list = firsts + seconds
    split: Int = len(firsts)
    _require(len(labels) == len(masks) <= MOST_PIXELS and len(loose) == len(seconds))
    order, kinds = Numbers(), Numbers()
    order.reserve(len(masks))
    kinds.reserve(len(masks))
    a: Spans
    b: Spans
    at: Int
    for at, label in enumerate(tuple(labels)):
        a, kinds.at[at] = masks[at], label
        _require(a is not None)
        if a.area:
            order.at[order.count] = cython.cast(Word, a.at[0]) << 32 | at
            order.count += 1
    _sort(order.at, order.count)
    found: list = []
    later: Int
    for at in range(order.count):
        i: Int = order.at[at] & MOST_PIXELS
        a = masks[i]
        end: Word = a.at[a.count // 2 * 2 - 1]
        for later in range(at + 1, order.count):
            if cython.cast(Word, order.at[later]) >> 32 >= end:
                break
            j: Int = order.at[later] & MOST_PIXELS
            if (i < split) == (j < split) or kinds.at[i] != kinds.at[j]:
                continue
            b = masks[j]
            least: Int = 1 if loose[max(i, j) - split] else (a.area + b.area + 2) // 3
            if min(a.area, b.area) < least:
                continue
            a.find_rows()
            b.find_rows()
            pixels: Int = _shared(a, b) if a.top < b.bottom and b.top < a.bottom else 0
            if pixels >= least:
                found.append((min(i, j), max(i, j) - split, pixels))
    found.sort()
    return found


def paint(spans: Spans, value: Word, size: Int, canvas: cython.uchar[::1]):
    """Give a mask's pixels a value, on a canvas that is stored column by column."""
    _require(0 < size <= 8 and len(canvas) == spans.height * spans.width * size)
    run: Int
    at: Int
    for run in range(1, spans.count, 2):
        pixel: cython.p_uchar = cython.address(canvas[spans.at[run - 1] * size])
        if size == 1:
            memset(pixel, value & 255, spans.at[run] - spans.at[run - 1])
        else:
            for at in range(spans.at[run] - spans.at[run - 1]):
                memcpy(pixel + at * size, cython.address(value), size)
