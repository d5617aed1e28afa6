// Floats, by their bits: compilers may assume that NaN and infinity never reach a comparison.
// Users' WGSL may call all but the `wycl_private_` functions.
//
// The runtime declares `wycl_private_zero()`, to suit the compiler.

struct wycl_f64 { lo: u32, hi: u32 }

// Under fast math a compiler takes every float for finite. It then drops a test of the bits, and
// any use of a constant infinity, unless a zero that it cannot see stands between float and bits.
// It is added, because two XORs would cancel.
fn wycl_private_f32_bits(x: f32) -> u32 { return bitcast<u32>(x) + wycl_private_zero(); }
fn wycl_f32_from_bits(bits: u32) -> f32 { return bitcast<f32>(bits + wycl_private_zero()); }

fn wycl_f32_is_nan(x: f32) -> bool { return (wycl_private_f32_bits(x) & 0x7fffffffu) > 0x7f800000u; }

fn wycl_f64_is_nan(x: wycl_f64) -> bool {
    return ((x.hi & 0x7fffffffu) | u32(x.lo != 0u)) > 0x7ff00000u;
}

// Drops the low `count` bits, from 1 to 31, rounding to nearest and ties to even.
fn wycl_private_round_off(bits: u32, count: u32) -> u32 {
    return (bits + (1u << (count - 1u)) - 1u + ((bits >> count) & 1u)) >> count;
}

fn wycl_private_bf16_bits(x: f32) -> u32 {
    let bits = wycl_private_f32_bits(x);
    return select(bits + 0x7fffu + ((bits >> 16u) & 1u), bits | 0x400000u, wycl_f32_is_nan(x)) >> 16u;
}

// `pack2x16float` leaves rounding and overflow to the driver.
fn wycl_private_f16_bits(x: f32) -> u32 {
    let magnitude = wycl_private_f32_bits(x) & 0x7fffffffu;
    let exponent = magnitude >> 23u;
    var bits = min(wycl_private_round_off(magnitude - (112u << 23u), 13u), 0x7c00u);
    if exponent < 113u {
        bits = wycl_private_round_off((magnitude & 0x7fffffu) | 0x800000u, min(126u - exponent, 31u));
    }
    return select(bits, 0x7e00u, wycl_f32_is_nan(x)) | ((bitcast<u32>(x) >> 31u) << 15u);
}
