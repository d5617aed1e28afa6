// Finds the digits in which the keys of a line differ, while a kernel counts them.
//
// Uses: lib/digits

// The bits in which the invocation's keys differ from their line's first.
var<private> differing: Key;
var<workgroup> varying_here: atomic<u32>;

// A barrier must follow. It returns the line's first key.
fn begin_comparing(local: u32, piece: Piece) -> Key {
    if local == 0u { atomicStore(&varying_here, 0u); }
    var first = Key();
    if piece.begin < piece.end { first = key_of(bits_of(element_at(piece.line, 0u))); }
    return first;
}

fn compare(key: Key, first: Key) { differing = Key(differing.lo | (key.lo ^ first.lo), differing.hi | (key.hi ^ first.hi)); }

// It is a barrier too.
fn end_comparing(local: u32) {
    var own = 0u;
    for (var each = 0u; each < KEY_BITS / 8u; each++) {
        own |= u32((each < wycl_params.sorting.passes) & (digit_in(differing, each) != 0u)) << each;
    }
    if (own & ~atomicLoad(&varying_here)) != 0u { atomicOr(&varying_here, own); }
    workgroupBarrier();
    if local == 0u {
        let found = atomicLoad(&varying_here);
        if (found & ~atomicLoad(&counts[wycl_params.sorting.varying_at])) != 0u { atomicOr(&counts[wycl_params.sorting.varying_at], found); }
    }
}
