// The `lift_four` of an operator that has none of its own.

fn lift_four(values: array<Value, 4>, index: wycl_u64, step: u32) -> Acc {
    let second = wycl_u64_add(index, wycl_u64(step, 0u));
    let third = wycl_u64_add(index, wycl_u64(2u * step, 0u));
    let fourth = wycl_u64_add(index, wycl_u64(3u * step, 0u));
    return combine(
        combine(lift(values[0], index), lift(values[1], second)),
        combine(lift(values[2], third), lift(values[3], fourth)),
    );
}
