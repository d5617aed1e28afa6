// The numbers that the keys of `lib/keys.wgsl` stand for, as `lib/soft_float.wgsl` has them.

fn is_below_zero(key: Key) -> bool { return IS_SIGNED && wycl_u64_less(key, middle_key()); }

// The bits of a key's magnitude.
fn magnitude_of(key: Key) -> Bits {
    if IS_SIGNED {
        return select_wide(wycl_u64_sub(key, middle_key()), wycl_u64_sub(middle_key(), key), is_below_zero(key));
    } else {
        return key;
    }
}

fn is_infinite(key: Key) -> bool {
    let magnitude = magnitude_of(key);
    return FRACTION_BITS > 0u && select(magnitude.lo, magnitude.hi, KEY_BITS > 32u) == INFINITY;
}

fn number_of(key: Key) -> Real {
    if FRACTION_BITS > 0u {
        return from_float(is_below_zero(key), magnitude_of(key), KEY_BITS, FRACTION_BITS);
    } else {
        return real(is_below_zero(key), magnitude_of(key), 0);
    }
}
