// Makes even edges between the least and the greatest value, which are the source's two elements. An invocation has
// one edge. As in NumPy, equal ends are moved 0.5 each way, and with no value at all they are 0 and 1. Where an end
// is an integer past 2^53, the bins are exactly even, and an edge is the first integer of its bin.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/soft_float, lib/numbers, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/faults

const GROUP_SIZE: u32 = 256;
// Whether edges are f64, and not f32.
const GIVES_F64: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    // The f64 nearest to 1 / bins.
    share: vec2<u32>,
    bins: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> edges: array<u32>;

struct Quotient { whole: wycl_u64, remainder: u32 }

// The bins are at most 2^24, so a remainder and a byte fit a word.
fn divided_by_bins(x: wycl_u64) -> Quotient {
    var quotient = Quotient();
    for (var n = 1u; n <= 8u; n++) {
        let part = (quotient.remainder << 8u) | (shifted_right(x, 64u - 8u * n).lo & 0xffu);
        quotient = Quotient(wycl_u64_add(shifted_left(quotient.whole, 8u), wycl_u64(part / wycl_params.bins, 0u)), part % wycl_params.bins);
    }
    return quotient;
}

fn first_in_bin(low: Key, high: Key, n: u32) -> Key {
    let width = divided_by_bins(wycl_u64_sub(high, low));
    let rest = divided_by_bins(wycl_u64_add(long_product(width.remainder, n), wycl_u64(wycl_params.bins - 1u, 0u)));
    return wycl_u64_add(wycl_u64_add(low, rest.whole), wycl_u64_mul(width.whole, wycl_u64(n, 0u)));
}

fn is_large(key: Key) -> bool { return wycl_u64_less(wycl_u64(0u, 1u << 21u), magnitude_of(key)); }

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let n = group_of(id) * GROUP_SIZE + local;
    if is_spare(id) || n > wycl_params.bins { return; }
    let least = bits_of(element_within(line_at(0u), 0u));
    let low_key = key_of_number(least);
    let high_key = key_of_number(bits_of(element_within(line_at(0u), 1u)));

    var low = number_of(low_key);
    var high = number_of(high_key);
    let is_unbounded = !is_nan(least) && (is_infinite(low_key) || is_infinite(high_key));
    if is_unbounded && n == 0u { wycl_private_report_infinite_range(0u); }
    if is_unbounded || is_nan(least) || wycl_u64_less(high_key, low_key) {
        low = real(false, wycl_u64(), 0);
        high = real(false, wycl_u64(1u, 0u), 0);
    } else if wycl_u64_equal(low_key, high_key) {
        low = sum(low, real(true, wycl_u64(1u, 0u), -1));
        high = sum(high, real(false, wycl_u64(1u, 0u), -1));
    }

    let share = from_float(false, wycl_u64(wycl_params.share.x, wycl_params.share.y), 64u, 52u);
    var edge = sum(low, product(product(sum(high, negated_if(low, true)), share), real(false, wycl_u64(n, 0u), 0)));
    if n == wycl_params.bins { edge = high; }
    if EXCEEDS_F64 {
        var excess = 0;
        if !wycl_u64_less(high_key, low_key) && (is_large(low_key) || is_large(high_key)) {
            let first = first_in_bin(low_key, high_key, n);
            let is_past_lone_value = wycl_u64_equal(low_key, high_key) && (2u * n > wycl_params.bins) && n != wycl_params.bins;
            edge = number_of(first);
            excess = excess_of(first) + i32(is_past_lone_value);
        }
        edges[2u * (wycl_params.bins + 1u) + n] = bitcast<u32>(excess);
    }
    let bits = to_float(edge, select(32u, 64u, GIVES_F64), select(23u, 52u, GIVES_F64));
    if GIVES_F64 {
        edges[2u * n] = bits.lo;
        edges[2u * n + 1u] = bits.hi;
    } else {
        edges[n] = bits.lo;
    }
}
