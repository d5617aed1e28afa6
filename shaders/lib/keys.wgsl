// Turns the bits of a scalar into its key: an unsigned number that rises as the scalar does. All NaNs
// share the largest key, and the two zeros share one. A kernel has a `Keys` among its parameters, as `keys`.

// 8, 16, 32 or 64.
const KEY_BITS: u32 = 64;
const IS_SIGNED: bool = true;
// Those of a float, and 0 for an integer.
const FRACTION_BITS: u32 = 52;

// Both have a high word of 0 unless KEY_BITS is 64.
alias Bits = wycl_u64;
alias Key = wycl_u64;

struct Keys {
    // The bits of a key that are inverted, which reverses the order; and those that count.
    flipped: vec2<u32>,
    compared: vec2<u32>,
}

// Within the word that has the sign.
const SIGN = 1u << ((KEY_BITS - 1u) % 32u);
const ALL_ONES = SIGN | (SIGN - 1u);
const INFINITY = ((SIGN - 1u) >> (FRACTION_BITS % 32u)) << (FRACTION_BITS % 32u);

fn is_nan(bits: Bits) -> bool {
    if FRACTION_BITS == 0u {
        return false;
    } else if KEY_BITS > 32u {
        return ((bits.hi & ~SIGN) | u32(bits.lo != 0u)) > INFINITY;
    } else {
        return (bits.lo & ~SIGN) > INFINITY;
    }
}

// The key of zero, in a type that has a sign.
fn middle_key() -> Key {
    if KEY_BITS > 32u { return Key(0u, SIGN); } else { return Key(SIGN, 0u); }
}

fn largest_key() -> Key {
    if KEY_BITS > 32u { return Key(ALL_ONES, ALL_ONES); } else { return Key(ALL_ONES, 0u); }
}

fn select_wide(a: wycl_u64, b: wycl_u64, takes_b: bool) -> wycl_u64 {
    return wycl_u64(select(a.lo, b.lo, takes_b), select(a.hi, b.hi, takes_b));
}

// The ascending key of all but NaN.
fn key_of_number(bits: Bits) -> Key {
    var key = bits;
    if IS_SIGNED { key = Key(bits.lo ^ middle_key().lo, bits.hi ^ middle_key().hi); }
    if FRACTION_BITS > 0u {
        // With its sign inverted, a negative float is its magnitude.
        if KEY_BITS > 32u {
            key = select_wide(key, wycl_u64_sub(middle_key(), key), bits.hi >= SIGN);
        } else {
            key.lo = select(key.lo, (0u - bits.lo) & ALL_ONES, bits.lo >= SIGN);
        }
    }
    return key;
}

// The key in the order that the call wants.
fn key_of(bits: Bits) -> Key {
    let key = select_wide(key_of_number(bits), largest_key(), is_nan(bits));
    let keys = wycl_params.keys;
    var high = 0u;
    if KEY_BITS > 32u { high = (key.hi ^ keys.flipped.y) & keys.compared.y; }
    return Key((key.lo ^ keys.flipped.x) & keys.compared.x, high);
}

// The 32 bits of `key` from bit `first` up.
fn bits_from(key: Key, first: u32) -> u32 {
    if KEY_BITS > 32u {
        let straddling = (key.lo >> (first % 32u)) | ((key.hi << 1u) << (31u - first % 32u));
        return select(straddling, key.hi >> (first % 32u), first >= 32u);
    } else {
        return key.lo >> first;
    }
}
