// Finds a value's bin among rising edges. A bin has its lower edge, and the last has its upper edge too. A kernel has
// an `Edges` among its parameters, as `edges`, and the binding `edges`. They are f32 for floats of up to 32 bits, and
// otherwise f64. For 64-bit integers, a word for each edge follows them, with how far the true edge lies above its f64.
//
// Where the edges are nearly even, arithmetic in f32 finds the bin. Only a value too near to an edge is compared with it.
//
// Uses: lib/bisection

const HAS_WIDE_EDGES = FRACTION_BITS == 0u || KEY_BITS > 32u;
const NO_BIN = 0xffffffffu;

struct Edges {
    bins: u32,
    // How far an edge may lie from where it would if all were even, in 2^-22 of their range. NO_BIN if that is no help.
    skew: u32,
}

// A value's place counts bins, with `point` bits after the point, from `margin` before the first edge. It is wrong by less
// than that margin, and no value within the edges has a place past `reach`.
struct Guess { first: f32, scale: f32, offset: f32, point: u32, fraction: u32, margin: u32, reach: u32 }

// From this float up to its double, the low bits count whole numbers.
const WHOLE = 0x4b000000u;

var<private> guess: Guess;

// For f64, an f32 near to it, or one far out if it is too large.
fn narrowed(bits: Bits) -> f32 {
    let exponent = clamp((bits.hi >> 20u) & 0x7ffu, 1023u - 120u, 1023u + 120u) - 896u;
    return bitcast<f32>((bits.hi & 0x80000000u) | (exponent << 23u) | ((bits.hi & 0xfffffu) << 3u) | (bits.lo >> 29u));
}

fn approximate(bits: Bits) -> f32 {
    if FRACTION_BITS == 52u {
        return narrowed(bits);
    } else if FRACTION_BITS == 10u {
        return unpack2x16float(bits.lo).x;
    } else if FRACTION_BITS > 0u {
        return bitcast<f32>(bits.lo << (32u - min(KEY_BITS, 32u)));
    } else if KEY_BITS > 32u {
        if IS_SIGNED { return wycl_i64_to_f32(wycl_i64_from_u64(bits)); } else { return wycl_u64_to_f32(bits); }
    } else if IS_SIGNED {
        return f32(bitcast<i32>(bits.lo << (32u - min(KEY_BITS, 32u))) >> (32u - min(KEY_BITS, 32u)));
    } else {
        return f32(bits.lo);
    }
}

// A float with its bits at the top of 64, as a number of the same order.
fn ordered(bits: Bits) -> Key {
    return select_wide(Key(bits.lo, bits.hi | 0x80000000u), wycl_u64_sub(Key(), bits), bits.hi >= 0x80000000u);
}

fn edge_at(n: u32) -> Bits {
    if HAS_WIDE_EDGES { return Bits(edges[2u * n], edges[2u * n + 1u]); } else { return Bits(0u, edges[n]); }
}

// A value in the form of an edge. An integer is rounded to f64.
fn as_edge(bits: Bits) -> Bits {
    if FRACTION_BITS == 52u {
        return bits;
    } else if FRACTION_BITS == 23u {
        return Bits(0u, bits.lo);
    } else if FRACTION_BITS == 7u {
        return Bits(0u, bits.lo << 16u);
    } else if FRACTION_BITS == 10u {
        // A device may flush the subnormals of f16.
        let magnitude = bits.lo & 0x7fffu;
        var wide = select((magnitude << 13u) + (112u << 23u), 0x7f800000u, magnitude == 0x7c00u);
        if magnitude < 0x400u { wide = bitcast<u32>(f32(magnitude) * 0x1p-24f); }
        return Bits(0u, wide | ((bits.lo >> 15u) << 31u));
    } else if KEY_BITS > 32u {
        return to_float(number_of(key_of_number(bits)), 64u, 52u);
    } else {
        let key = key_of_number(bits);
        let magnitude = magnitude_of(key).lo;
        let top = firstLeadingBit(magnitude | 1u);
        let digits = magnitude << (31u - top);
        return Bits(digits << 21u, select(0u, ((1022u + top) << 20u) + (digits >> 11u), magnitude > 0u) | (u32(is_below_zero(key)) << 31u));
    }
}

// Unless the guess is made here, every value is near to an edge.
fn begin_guessing() {
    let bins = wycl_params.edges.bins;
    var ends = vec2(edge_at(0u).hi, edge_at(bins).hi);
    if HAS_WIDE_EDGES { ends = bitcast<vec2<u32>>(vec2(narrowed(edge_at(0u)), narrowed(edge_at(bins)))); }
    let larger = max(ends.x & 0x7fffffffu, ends.y & 0x7fffffffu);
    guess = Guess(0.0, 0.0, 0.0, 0u, 0u, 1u, ~0u);
    if wycl_params.edges.skew != NO_BIN && larger > (127u - 60u) << 23u && larger < (127u + 60u) << 23u {
        let first = bitcast<f32>(ends.x);
        let span = bitcast<f32>(ends.y) - first;
        // This covers the rounding of a value and of the ends, and a compiler's regrouping. The arithmetic adds 4 places.
        let error = select(abs(first) * 0x1p-21f, bitcast<f32>(larger) * 0x1p-20f, HAS_WIDE_EDGES);
        if span > 16.0 * error {
            let point = 22u - firstLeadingBit(2u * bins - 1u);
            let scale = f32(bins << point) / span;
            let margin = u32(error * scale + 0.999) + wycl_params.edges.skew + 4u;
            guess = Guess(first, scale, bitcast<f32>(WHOLE + margin), point, (1u << point) - 1u, margin, (bins << point) + 2u * margin - 1u);
        }
    }
}

// What lies far below the edges wraps to a place past them, as do NaN and the infinities.
fn place_of_value(bits: Bits) -> u32 {
    return wycl_private_f32_bits((approximate(bits) - guess.first) * guess.scale + guess.offset) - WHOLE;
}

// Below, at or above zero as the value is to edge `n`. `value` is ordered, and has this `excess`.
fn compared(value: Key, excess: i32, n: u32) -> i32 {
    let edge = ordered(edge_at(n));
    var tie = 0;
    if EXCEEDS_F64 { tie = excess - bitcast<i32>(edges[2u * (wycl_params.edges.bins + 1u) + n]); }
    return select(select(tie, 1, wycl_u64_less(edge, value)), -1, wycl_u64_less(value, edge));
}

fn bin_of(bits: Bits) -> u32 {
    let last = wycl_params.edges.bins - 1u;
    var range = vec2(0u, last);
    if guess.reach != ~0u {
        let place = place_of_value(bits);
        range = min(vec2(place - min(place, 2u * guess.margin), place) >> vec2(guess.point), vec2(last));
    }
    let value = ordered(as_edge(bits));
    var excess = 0;
    if EXCEEDS_F64 { excess = excess_of(key_of_number(bits)); }
    var span = Span(range.x, range.y);
    while is_open(span) { span = halved(span, compared(value, excess, middle_of(span) + 1u) >= 0); }
    let is_outside = (compared(value, excess, 0u) < 0) || (compared(value, excess, last + 1u) > 0);
    return select(span.low, NO_BIN, is_outside || is_nan(bits));
}
