// Sixteen values as four vectors, for operators that fold them at once.

fn four_of(values: array<Value, 16>, n: u32) -> array<Value, 4> { return array(values[n], values[n + 1u], values[n + 2u], values[n + 3u]); }

fn sixteen_reals(values: array<Value, 16>) -> mat4x4<f32> {
    return mat4x4(four_reals(four_of(values, 0u)), four_reals(four_of(values, 4u)), four_reals(four_of(values, 8u)), four_reals(four_of(values, 12u)));
}

fn sum_of_four(x: vec4<f32>) -> f32 { return (x.x + x.y) + (x.z + x.w); }
