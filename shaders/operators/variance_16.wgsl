// `variance.wgsl` for sixteen values, in f32: their mean, and then their deviations from that.

fn distances_to(four: array<Value, 4>, factor: f32, pivot: Value) -> vec4<f32> {
    return vec4(distance_to(four[0], factor, pivot), distance_to(four[1], factor, pivot), distance_to(four[2], factor, pivot), distance_to(four[3], factor, pivot));
}

fn moments_of_sixteen(values: array<Value, 16>) -> Acc {
    let x = sixteen_reals(values);
    let scale = scale_for_four(max(max(abs(x[0]), abs(x[1])), max(abs(x[2]), abs(x[3]))));
    let factor = from_top_word(scale);
    let pivot = pivot_of(values[0], factor);
    var a = distances_to(four_of(values, 0u), factor, pivot);
    var b = distances_to(four_of(values, 4u), factor, pivot);
    var c = distances_to(four_of(values, 8u), factor, pivot);
    var d = distances_to(four_of(values, 12u), factor, pivot);
    let offset = settled(sum_of_four((a + b) + (c + d)) * 0.0625);
    a -= offset;
    b -= offset;
    c -= offset;
    d -= offset;
    return moments(16.0, pivot, offset, sum_of_four(a * a + b * b + c * c + d * d), scale);
}
