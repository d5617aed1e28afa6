// Powers of two, by the exponent's field in a float's top word. Multiplying by one rounds nothing.

const EXPONENT_BITS = u32(2 * BIAS + 1) << SHIFT;
// The top word of 1.
const ONE = u32(BIAS) << SHIFT;

fn exponent_field(x: Stored) -> i32 { return i32((top_word(x) & EXPONENT_BITS) >> SHIFT); }
fn from_top_word(word: u32) -> Real { return real(with_top_word(Stored(), word)); }
fn power_of_two(exponent: i32) -> Real { return from_top_word(bitcast<u32>(exponent + BIAS) << SHIFT); }

// For an exponent of up to twice that of a normal float. Only the result can overflow or vanish.
fn times_power_of_two(x: Real, exponent: i32) -> Real {
    let half = exponent >> 1u;
    return settled(settled(x) * power_of_two(half)) * power_of_two(exponent - half);
}

// A scale is the top word of a power of two that brings some values' largest magnitude to between 1/2 and 8,
// where no square leaves the range. The least of several scales suits all their values. Only every fourth
// power is used, which keeps out zero and infinity at no cost.
fn scale_for(peak: Real) -> u32 { return (~top_word(stored(peak)) & (EXPONENT_BITS - (3u << SHIFT))) | (1u << SHIFT); }

fn scale_for_four(x: vec4<Real>) -> u32 { return scale_for(max(max(abs(x.x), abs(x.y)), max(abs(x.z), abs(x.w)))); }

// The exponent that undoes a scale.
fn unit_of(scale: u32) -> i32 { return BIAS - i32(scale >> SHIFT); }

// The factor from a scale to one that is no greater.
fn rescaling(old: u32, scale: u32) -> Real { return from_top_word(bitcast<u32>(max(bitcast<i32>(scale + ONE - old), 0))); }
