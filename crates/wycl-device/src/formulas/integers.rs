//! The methods of integers.

use std::cmp::Ordering;

use wycl_macros::formulas;

pub(super) static ALL: [&super::Formulas; 6] =
    [&EVERY, &SIZED, &NATURAL, &SIGNED, &UNSIGNED, &OF_FLOATS];

formulas! { EVERY for Signed, Unsigned, Usize;
    pub fn min(a, b) { (b < a).pick(b, a) }
    pub fn max(a, b) { (b < a).pick(a, b) }
    pub fn clamp(a, low, high) {
        assert!(low <= high, "`clamp` has a minimum above its maximum");
        a.max(low).min(high)
    }
    pub fn cmp(ref a, b) { (a < b).pick(Ordering::Less, (a > b).pick(Ordering::Greater, Ordering::Equal)) }
    pub fn partial_cmp(ref a, b) { Some(a.cmp(b)) }
    pub fn abs_diff(a, b) { (a.max(b) - a.min(b)).unsigned() }
    pub fn pow(a, n) {
        let mut power = 1;
        if n.is_known_below(9u32) {
            for _ in 0u32..n { power *= a; }
        } else {
            let (mut base, mut left) = (a, n);
            loop {
                if left & 1u32 == 1u32 { power *= base; }
                left >>= 1u32;
                if left == 0u32 { break; }
                base *= base;
            }
        }
        power
    }
    pub fn count_ones(a) {
        let wide = a.unsigned() as u64;
        (wide as u32).word_ones() + ((wide >> 32u32) as u32).word_ones()
    }
    pub fn ilog2(a) {
        assert!(a > 0, "argument of integer logarithm must be positive");
        a.top_bit()
    }
    fn top_bit(a) {
        let wide = a.unsigned() as u64;
        let high = (wide >> 32u32) as u32;
        (high == 0u32).pick((wide as u32).word_log2(), 32u32 + high.word_log2())
    }

    // The items of a range, as a `u32`.
    fn count_to(start, end, is_inclusive) {
        let has_any = is_inclusive.pick(start <= end, start < end);
        let gap = if bits() > 32u32 || least() < 0 { (end - start).unsigned() } else { (end as u32 - start as u32) };
        if bits() + is_inclusive as u32 > 32u32 {
            let most = 0xffff_ffffu64 - is_inclusive as u64;
            assert!(!has_any || gap as u64 <= most, "a range has 2^32 items or more, which a loop on the device cannot");
        }
        has_any.pick(gap as u32 + is_inclusive as u32, 0u32)
    }
    fn steps(count, step) { (count == 0).pick(0, (count - 1).unchecked_div(step) + 1) }
}

// On the host a `usize` wraps at another width, so it has none of these.
formulas! { SIZED for Signed, Unsigned;
    pub fn wrapping_add(a, b) { a + b }
    pub fn wrapping_sub(a, b) { a - b }
    pub fn wrapping_mul(a, b) { a * b }
    pub fn wrapping_neg(a) { 0 - a }
    pub fn wrapping_shl(a, n) { a << n }
    pub fn wrapping_shr(a, n) { a >> n }
    pub fn wrapping_pow(a, n) { a.pow(n) }
    pub fn wrapping_div(a, b) { a / a.overflows_by(b).pick(1, b) }
    pub fn wrapping_rem(a, b) { a % a.overflows_by(b).pick(1, b) }
    fn overflows_by(a, b) { least() < 0 && a == least() && b == !0 }

    pub fn overflowing_mul(a, b) {
        let product = a * b;
        let overflows = if bits() == 64u32 {
            a != 0 && (product.unchecked_div(a) != b || b.overflows_by(a))
        } else {
            a as u64 * b as u64 != product as u64
        };
        (product, overflows)
    }
    pub fn checked_add(a, b) { let (sum, overflows) = a.overflowing_add(b); (!overflows).then_some(sum) }
    pub fn checked_mul(a, b) { let (product, overflows) = a.overflowing_mul(b); (!overflows).then_some(product) }
    pub fn saturating_add(a, b) {
        let (sum, overflows) = a.overflowing_add(b);
        overflows.pick((b < 0).pick(least(), greatest()), sum)
    }
    pub fn saturating_mul(a, b) {
        let (product, overflows) = a.overflowing_mul(b);
        overflows.pick(((a ^ b) < 0).pick(least(), greatest()), product)
    }

    pub fn count_zeros(a) { (!a).count_ones() }
    pub fn leading_zeros(a) { (a == 0).pick(bits(), bits() - 1u32 - a.top_bit()) }
    pub fn trailing_zeros(a) { (!a & (a - 1)).count_ones() }
    pub fn leading_ones(a) { (!a).leading_zeros() }
    pub fn trailing_ones(a) { (!a).trailing_zeros() }
    pub fn rotate_left(a, n) { ((a.unsigned() << n) | (a.unsigned() >> (0u32 - n))) as _ }
    pub fn rotate_right(a, n) { a.rotate_left(0u32 - n) }
    pub fn reverse_bits(a) {
        let wide = a as u64;
        let (low, high) = ((wide as u32).word_reversed() as u64, ((wide >> 32u32) as u32).word_reversed() as u64);
        (((low << 32u32) | high) >> (64u32 - bits())) as _
    }
    pub fn from_le_bytes(bytes) { bytes.iter().rev().fold(0, |all, byte| ((all as u64) << 8u32 | byte as u64) as _) }
    pub fn to_le_bytes(a) -> impl BuiltIn { from_fn(|n| (a >> (8u32 * n as u32)) as u8) }
    pub fn swap_bytes(a) {
        let mut swapped = 0;
        for n in 0u32..bits() / 8u32 { swapped |= ((a >> (8u32 * n)) as u8 as _) << (bits() - 8u32 - 8u32 * n); }
        swapped
    }
}

formulas! { NATURAL for Unsigned, Usize;
    pub fn checked_sub(a, b) { (a >= b).then_some(a.saturating_sub(b)) }
    pub fn saturating_sub(a, b) { a.max(b) - b }
    pub fn checked_div(a, b) { (b != 0).then_some(a.unchecked_div(b)) }
    pub fn checked_rem(a, b) { (b != 0).then_some(a.unchecked_rem(b)) }
    pub fn div_euclid(a, b) { a / b }
    pub fn rem_euclid(a, b) { a % b }
    pub fn div_ceil(a, b) { a / b + (a.unchecked_rem(b) != 0) as _ }
    pub fn next_multiple_of(a, b) { a.div_ceil(b) * b }
    pub fn is_multiple_of(a, b) { (b == 0).pick(a == 0, a.unchecked_rem(b) == 0) }
    pub fn is_power_of_two(a) { a.count_ones() == 1u32 }
    pub fn next_power_of_two(a) { if a <= 1 { 1 } else { 2 << (a - 1).top_bit() } }
    pub fn midpoint(a, b) { (a & b) + ((a ^ b) >> 1u32) }
}

formulas! { UNSIGNED for Unsigned;
    pub fn overflowing_add(a, b) { (a + b, a + b < a) }
    pub fn overflowing_sub(a, b) { (a - b, a < b) }
    pub fn cast_signed(a) { a.signed() }
}

formulas! { SIGNED for Signed;
    pub fn abs(a) { (a < 0).pick(-a, a) }
    pub fn wrapping_abs(a) { a.abs() }
    pub fn unsigned_abs(a) { a.abs().unsigned() }
    pub fn cast_unsigned(a) { a.unsigned() }
    pub fn signum(a) { (a > 0) as _ - (a < 0) as _ }
    pub fn is_positive(a) { a > 0 }
    pub fn is_negative(a) { a < 0 }
    pub fn overflowing_add(a, b) { let sum = a + b; (sum, ((a ^ sum) & (b ^ sum)) < 0) }
    pub fn overflowing_sub(a, b) { let difference = a - b; (difference, ((a ^ b) & (a ^ difference)) < 0) }
    pub fn checked_sub(a, b) { let (difference, overflows) = a.overflowing_sub(b); (!overflows).then_some(difference) }
    pub fn saturating_sub(a, b) {
        let (difference, overflows) = a.overflowing_sub(b);
        overflows.pick((b < 0).pick(greatest(), least()), difference)
    }
    pub fn checked_div(a, b) { (b != 0 && !a.overflows_by(b)).then_some(a.unchecked_div(b)) }
    pub fn checked_rem(a, b) { (b != 0 && !a.overflows_by(b)).then_some(a.unchecked_rem(b)) }
    pub fn div_euclid(a, b) { a / b - (a.unchecked_rem(b) < 0).pick(b.signum(), 0) }
    pub fn rem_euclid(a, b) { let rest = a % b; (rest < 0).pick(rest + b.abs(), rest) }
}

formulas! { OF_FLOATS for Unsigned;
    // The bits of the exact remainder of two positive floats, which have `point` bits of fraction. `a` is the greater.
    fn float_remainder(a, b, point) {
        let (high, low) = (((a >> point) as u32).max(1u32) - 1u32, ((b >> point) as u32).max(1u32) - 1u32);
        let (divisor, room) = (b - ((low as _) << point), bits() - point - 1u32);
        let (mut rest, mut gap) = ((a - ((high as _) << point)).unchecked_rem(divisor), high - low);
        while gap > 0u32 {
            let step = gap.min(room);
            rest = (rest << step).unchecked_rem(divisor);
            gap -= step;
        }
        let shift = (rest.leading_zeros() - room).min(low);
        (rest == 0).pick(0, (rest << shift) + (((low - shift) as _) << point))
    }
}
