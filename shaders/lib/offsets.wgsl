// Reads and checks segments' offsets. A kernel has an `Offsets` among its parameters, as `offsets`,
// and the binding `offsets`.

struct Offsets {
    // In bytes: where the first offset lies, and how far apart the offsets are.
    offsets_start: u32,
    offsets_stride: u32,
    // Each is 1 or 0.
    offsets_are_wide: u32,
    offsets_are_signed: u32,
}

fn offset_at(n: u32) -> wycl_u64 {
    let word = (wycl_params.offsets.offsets_start + n * wycl_params.offsets.offsets_stride) / 4u;
    let lo = offsets[word];
    var hi = (0u - (lo >> 31u)) * wycl_params.offsets.offsets_are_signed;
    if wycl_params.offsets.offsets_are_wide != 0u { hi = offsets[word + 1u]; }
    return wycl_u64(lo, hi);
}

// The status for offset `n`, which is at `position` among all offsets, or 0 if it is good. The first
// bad position wins, as the largest complement. The low bits say what is wrong.
fn status_of_offset(n: u32, position: u32, data_len: wycl_u64) -> u32 {
    let offset = offset_at(n);
    var fault = u32(wycl_u64_less(offset, offset_at(max(n, 1u) - 1u)));
    if wycl_u64_less(data_len, offset) { fault = 2u + ((offset.hi >> 31u) & wycl_params.offsets.offsets_are_signed); }
    return select(0u, ~(position * 4u + fault), fault != 0u);
}
