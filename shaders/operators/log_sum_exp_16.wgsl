// `log_sum_exp.wgsl` for sixteen values, in f32. Each but the peak loses one round of a tournament.

fn peak_of_sixteen(values: array<Value, 16>) -> Acc {
    var x = sixteen_reals(values);
    // Below this, all are finite, and so are their differences.
    let size = sum_of_four((abs(x[0]) + abs(x[1])) + (abs(x[2]) + abs(x[3])));
    if wycl_private_f32_bits(size) >= 0x7e000000u {
        var acc = identity();
        for (var n = 0; n < 16; n++) {
            acc = merge_peaks(acc, peak_of(x[0].x));
            x = mat4x4(vec4(x[0].yzw, x[1].x), vec4(x[1].yzw, x[2].x), vec4(x[2].yzw, x[3].x), x[3].yzww);
        }
        return acc;
    }
    let front = max(x[0], x[1]);
    let back = max(x[2], x[3]);
    let best = max(front, back);
    let two = max(best.xy, best.zw);
    let peak = max(two.x, two.y);
    let last = vec4(exp(vec3(min(best.xy, best.zw), min(two.x, two.y)) - peak), 0.0);
    return Acc(peak, sum_of_four((exp(min(x[0], x[1]) - peak) + exp(min(x[2], x[3]) - peak)) + (exp(min(front, back) - peak) + last)));
}
