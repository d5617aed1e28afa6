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

// Reports offset `n`, which is at `position` among all offsets, if it is bad. The low bits say what is wrong.
fn check_offset(n: u32, position: u32, data_len: wycl_u64) {
    let offset = offset_at(n);
    var fault = u32(wycl_u64_less(offset, offset_at(max(n, 1u) - 1u)));
    if wycl_u64_less(data_len, offset) { fault = 2u + ((offset.hi >> 31u) & wycl_params.offsets.offsets_are_signed); }
    if fault != 0u { wycl_private_report_bad_offset(position * 4u + fault - 1u); }
}
