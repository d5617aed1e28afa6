fn four_reals(values: array<Value, 4>) -> vec4<Real> {
    return vec4(value_to_real(values[0]), value_to_real(values[1]), value_to_real(values[2]), value_to_real(values[3]));
}
