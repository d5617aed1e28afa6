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

// Whether the type has values that no f64 holds.
const EXCEEDS_F64 = FRACTION_BITS == 0u && KEY_BITS > 32u;

// How far such an integer lies above its `number_of`.
fn excess_of(key: Key) -> i32 {
    let number = number_of(key);
    let excess = bitcast<i32>(magnitude_of(key).lo - (number.digits.lo << u32(max(number.exponent, 0))));
    return select(0, select(excess, -excess, number.is_negative), number.exponent > 0);
}

// The bits of the scalar itself. A zero is +0.
fn bits_of_key(key: Key) -> Bits {
    var bits = key;
    if IS_SIGNED { bits = Bits(key.lo ^ middle_key().lo, key.hi ^ middle_key().hi); }
    if FRACTION_BITS > 0u { bits = select_wide(bits, wycl_u64_add(magnitude_of(key), middle_key()), is_below_zero(key)); }
    return bits;
}
