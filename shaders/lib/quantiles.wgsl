// Finds the two ranks that a quantile lies between, and makes its result from their keys, as NumPy does. A kernel
// has a `Quantiles` among its parameters, as `quantiles`, and the binding `output`.

// Whether results have two words, and so are f64 and not f32, unless they are elements.
const GIVES_F64: bool = true;

// As `quantile/request.rs` numbers the methods.
const LOWER = 1u;
const HIGHER = 2u;
const NEAREST = 3u;
const MIDPOINT = 4u;
const MEDIAN = 5u;

// Two f64 from 0 to 1.
struct Shares { words: vec4<u32> }

struct Quantiles {
    shares: array<Shares, 64>,
    // A table, as `address_in` takes it.
    results: vec3<u32>,
    share_count: u32,
    method: u32,
    // Whether a result is the bits of the element itself, and those for a line that gives none.
    gives_element: u32,
    filler: vec2<u32>,
}

// The two are equal, or follow each other. The result lies `weight` of the way from the first to the second.
struct Ranks { low: u32, high: u32, weight: Real }

fn ranks_of(share: u32, count: u32) -> Ranks {
    let both = wycl_params.quantiles.shares[share / 2u].words;
    let words = select(both.xy, both.zw, share % 2u == 1u);
    let last = real(false, wycl_u64(max(count, 1u) - 1u, 0u), 0);
    let rank = product(from_float(false, wycl_u64(words.x, words.y), 64u, 52u), last);
    let point = min(u32(-rank.exponent), 63u);
    let whole = shifted_right(rank.digits, point);
    let weight = real(false, wycl_u64_sub(rank.digits, shifted_left(whole, point)), rank.exponent);

    var ranks = Ranks(whole.lo, whole.lo + u32(!is_zero(weight.digits)), weight);
    let method = wycl_params.quantiles.method;
    if method == NEAREST { ranks.low = rounded_off(rank.digits, point).lo; }
    if method == HIGHER { ranks.low = ranks.high; }
    if method == LOWER || method == NEAREST { ranks.high = ranks.low; }
    if method == MIDPOINT { ranks.weight = Real(false, wycl_u64(0u, 1u << 20u), -53); }
    return ranks;
}

fn between(low: Real, high: Real, weight: Real) -> Real {
    let is_mean = wycl_params.quantiles.method == MEDIAN;
    let span = sum(high, negated_if(low, !is_mean));
    if is_mean { return Real(span.is_negative, span.digits, span.exponent - 1); }
    // Starting from the nearer end keeps the results in order.
    var start = low;
    var part = weight;
    if weight.exponent >= -53 {
        start = high;
        part = sum(weight, Real(true, wycl_u64(0u, 1u << 20u), -52));
    }
    return sum(start, product(span, part));
}

fn write_quantile(line: Line, share: u32, low: Key, high: Key, weight: Real, is_undefined: bool) {
    var result = number_of(low);
    if !wycl_u64_equal(low, high) { result = between(result, number_of(high), weight); }
    var bits = to_float(result, select(32u, 64u, GIVES_F64), select(23u, 52u, GIVES_F64));

    let falls = is_infinite(low) && is_below_zero(low);
    let rises = is_infinite(high) && !is_below_zero(high);
    if is_undefined || falls || rises {
        var word = select(0x7f800000u, 0x7ff00000u, GIVES_F64) | (u32(falls) << 31u);
        if is_undefined || (falls && rises) { word = select(0x7fc00000u, 0x7ff80000u, GIVES_F64); }
        bits = select_wide(wycl_u64(word, 0u), wycl_u64(0u, word), GIVES_F64);
    }
    if wycl_params.quantiles.gives_element != 0u {
        bits = select_wide(bits_of_key(low), Bits(wycl_params.quantiles.filler.x, wycl_params.quantiles.filler.y), is_undefined);
    }
    let place = address_in(wycl_params.quantiles.results, line, share) / 4u;
    output[place] = bits.lo;
    if GIVES_F64 { output[place + 1u] = bits.hi; }
}
