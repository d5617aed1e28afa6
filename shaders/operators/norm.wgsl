// A sum of squares as a float with no sign, whose exponent has that bit too. It so holds the square of every
// normal float, in no more memory. `top` is its top word, and its exponent's bias is 2 * BIAS - 1.
//
// `builtin/statistics.rs` gives `squares_of` and `float_of`, which put another top word on the same digits.

// The top word of a sum whose root is infinite. That of NaN is greater.
const TOO_LARGE = u32(4 * BIAS + 1) << SHIFT;
const FIELD = u32(4 * BIAS + 3) << SHIFT;

// Squares the fraction and doubles the exponent, which is right for infinity and NaN too.
fn square_of(x: Real) -> Acc {
    let exponent = top_word(stored(x)) & EXPONENT_BITS;
    let fraction = real(with_top_word(stored(x), (top_word(stored(x)) & ~EXPONENT_BITS) | ONE));
    let square = stored(fraction * fraction);
    var top = select(0u, top_word(square) + 2u * exponent - (u32(BIAS + 1) << SHIFT), exponent != 0u);
    // The top word of an f64 may not show that it is NaN.
    if BIAS > 127 { top += u32(stored_is_nan(stored(x))); }
    return squares_of(square, top);
}

// Most values can be squared as they are: what vanishes then is too small to count.
fn squares_of_four(x: vec4<Real>) -> Acc {
    const LEAST = u32(BIAS / 4) << SHIFT;
    let sum = stored(dot(x, x));
    if top_word(sum) - LEAST < EXPONENT_BITS - LEAST { return squares_of(sum, top_word(sum) + (u32(BIAS - 1) << SHIFT)); }
    let words = top_word(stored(x.x)) | top_word(stored(x.y)) | top_word(stored(x.z)) | top_word(stored(x.w));
    if (words & EXPONENT_BITS) == 0u { return Acc(); }
    return add_squares(add_squares(square_of(x.x), square_of(x.y)), add_squares(square_of(x.z), square_of(x.w)));
}

// Takes enough from both exponents that they are those of ordinary floats.
fn add_squares(a: Acc, b: Acc) -> Acc {
    let top = max(a.top, b.top);
    let taken = (max(top, ONE) & FIELD) - ONE;
    let sum = stored(real(float_of(a, max(a.top, taken) - taken)) + real(float_of(b, max(b.top, taken) - taken)));
    return squares_of(sum, max(min(top_word(sum) + taken, TOO_LARGE), top));
}

fn root(acc: Acc) -> Stored {
    let half = ((acc.top >> SHIFT) + 1u) / 2u;
    let fraction = float_of(acc, acc.top + (u32(BIAS + 1) << SHIFT) - (half << (SHIFT + 1u)));
    // The field of a sum that is zero or too large gives a factor that is zero or infinite.
    let result = stored(sqrt(real(fraction)) * from_top_word(min(half, u32(2 * BIAS + 1)) << SHIFT));
    if acc.top > TOO_LARGE { return stored_nan(); }
    return result;
}
