//! The methods of glam's vectors, quaternions and matrices.

use wycl_macros::formulas;

pub(super) static ALL: [&super::Formulas; 9] = [
    &COMPONENTS,
    &VECTOR,
    &INTEGER_VECTOR,
    &OF_MATRICES,
    &LENGTHS,
    &FLOAT_VECTOR,
    &MASK,
    &QUATERNION,
    &MATRIX,
];

formulas! { COMPONENTS for FloatVector, IntegerVector, Quaternion;
    pub fn from_array(items) { build(items) }
    pub fn to_array(ref a) { array(a) }
    pub fn length_squared(a) { a.dot(a) }
    pub fn xyz(a) where AboveTwo { vector(a.x, a.y, a.z) }
}

formulas! { VECTOR for FloatVector, IntegerVector;
    pub fn new(components);
    pub fn splat(x) { build(x) }
    pub fn select(mask, yes, no) { yes.each(|x, n| mask[n].pick(x, no[n])) }
    pub fn map(a, change) { a.each(change) }
    pub fn extend(a, last) where BelowFour { vector(a, last) }
    pub fn truncate(a) where AboveTwo { if a.count_of_parts() == 3usize { a.xy() } else { a.xyz() } }
    pub fn with_x(a, x) { let mut new = a; new.x = x; new }
    pub fn with_y(a, y) { let mut new = a; new.y = y; new }
    pub fn with_z(a, z) where AboveTwo { let mut new = a; new.z = z; new }
    pub fn with_w(a, w) where Four { let mut new = a; new.w = w; new }
    pub fn xy(a) { vector(a.x, a.y) }
    pub fn xz(a) where AboveTwo { vector(a.x, a.z) }
    pub fn yx(a) { vector(a.y, a.x) }
    pub fn yz(a) where AboveTwo { vector(a.y, a.z) }
    pub fn zw(a) where Four { vector(a.z, a.w) }
    pub fn yzx(a) where AboveTwo { vector(a.y, a.z, a.x) }
    pub fn zxy(a) where AboveTwo { vector(a.z, a.x, a.y) }
    pub fn zyx(a) where AboveTwo { vector(a.z, a.y, a.x) }
    pub fn as_vec2(a) where Two { a.each(|x| x as f32) }
    pub fn as_vec3(a) where Three { a.as_vec2() }
    pub fn as_vec4(a) where Four { a.as_vec2() }
    pub fn as_ivec2(a) where Two { a.each(|x| x as i32) }
    pub fn as_ivec3(a) where Three { a.as_ivec2() }
    pub fn as_ivec4(a) where Four { a.as_ivec2() }
    pub fn as_uvec2(a) where Two { a.each(|x| x as u32) }
    pub fn as_uvec3(a) where Three { a.as_uvec2() }
    pub fn as_uvec4(a) where Four { a.as_uvec2() }

    pub fn min(a, b) { a.each(|x, n| (x < b[n]).pick(x, b[n])) }
    pub fn max(a, b) { a.each(|x, n| (x > b[n]).pick(x, b[n])) }
    pub fn clamp(a, low, high) { a.max(low).min(high) }
    pub fn min_element(a) { array(a).iter().fold(a.x, |least, x| least.min(x)) }
    pub fn max_element(a) { array(a).iter().fold(a.x, |most, x| most.max(x)) }
    pub fn element_sum(a) { array(a).iter().skip(1usize).fold(a.x, |sum, x| sum + x) }
    pub fn element_product(a) { array(a).iter().skip(1usize).fold(a.x, |product, x| product * x) }
    pub fn abs(a) where Signed { a.each(|x| x.abs()) }
    pub fn signum(a) where Signed { a.each(|x| x.signum()) }
    pub fn div_euclid(a, b) where Signed { a.each(|x, n| x.div_euclid(b[n])) }
    pub fn rem_euclid(a, b) where Signed { a.each(|x, n| x.rem_euclid(b[n])) }
    pub fn cmpeq(a, b) { a.each(|x, n| x == b[n]) }
    pub fn cmpne(a, b) { a.each(|x, n| x != b[n]) }
    pub fn cmplt(a, b) { a.each(|x, n| x < b[n]) }
    pub fn cmple(a, b) { a.each(|x, n| x <= b[n]) }
    pub fn cmpgt(a, b) { a.each(|x, n| x > b[n]) }
    pub fn cmpge(a, b) { a.each(|x, n| x >= b[n]) }

    pub fn distance_squared(a, b) where Signed { (a - b).length_squared() }
    pub fn cross(a, b) where Three { a.yzx() * b.zxy() - a.zxy() * b.yzx() }
    pub fn perp(a) where Two + Signed { vector(-a.y, a.x) }
    pub fn perp_dot(a, b) where Two + Signed { a.x * b.y - a.y * b.x }
}

formulas! { INTEGER_VECTOR for IntegerVector;
    pub fn dot(a, b) { (a * b).element_sum() }
    pub fn wrapping_add(a, b) { a + b }
    pub fn wrapping_sub(a, b) { a - b }
    pub fn wrapping_mul(a, b) { a * b }
}

formulas! { LENGTHS for FloatVector, Quaternion;
    pub fn dot(a, b) { a.native_dot(b) }
    pub fn length(a) { a.dot(a).sqrt() }
    pub fn length_recip(a) { 1.0 / a.length() }
    pub fn normalize(a) { a * a.length_recip() }
    pub fn is_nan(a) { vector(a).each(|x| x.is_nan()).any() }
    pub fn is_finite(a) { vector(a).each(|x| x.is_finite()).all() }
    pub fn abs_diff_eq(a, b, most) { vector(a - b).abs().cmple(vector(build(most))).all() }
}

formulas! { FLOAT_VECTOR for FloatVector;
    pub fn floor(a);
    pub fn ceil(a);
    pub fn trunc(a);
    pub fn mul_add(a, b, c);
    pub fn exp(a);
    pub fn fract(a) { a - a.trunc() }
    pub fn recip(a) { 1.0 / a }
    pub fn powf(a, power) { a.each(|x| x.powf(power)) }
    pub fn copysign(a, signs) { a.each(|x, n| x.copysign(signs[n])) }
    pub fn round(a) { a.each(|x| x.round()) }
    pub fn distance(a, b) { (a - b).length() }
    pub fn try_normalize(a) { let scale = a.length_recip(); (scale.is_finite() && scale > 0.0).then_some(a * scale) }
    pub fn normalize_or(a, other) { a.try_normalize().unwrap_or(other) }
    pub fn normalize_or_zero(a) { a.normalize_or(build(0.0)) }
    pub fn lerp(a, b, s) { a * (1.0 - s) + b * s }
    pub fn midpoint(a, b) { (a + b) * 0.5 }
    pub fn project_onto(a, b) { b * (a.dot(b) / b.dot(b)) }
    pub fn reject_from(a, b) { a - a.project_onto(b) }
    pub fn reflect(a, normal) { a - 2.0 * a.dot(normal) * normal }
    pub fn clamp_length_max(a, most) { (a.dot(a) > most * most).pick(most * (a / a.length()), a) }
    pub fn angle_between(a, b) where Three { (a.dot(b) / (a.dot(a) * b.dot(b)).sqrt()).clamp(-1.0, 1.0).acos() }
    pub fn rotate(a, b) where Two { vector(a.x * b.x - a.y * b.y, a.y * b.x + a.x * b.y) }
    pub fn from_angle(angle) where Two { build(angle.cos(), angle.sin()) }
    pub fn to_angle(a) where Two { a.y.atan2(a.x) }
}

formulas! { MASK for Mask;
    pub fn new(components);
    pub fn splat(x) { build(x) }
    pub fn any(a) { array(a).iter().fold(false, |any, x| any | x) }
    pub fn all(a) { !(!a).any() }
    pub fn test(a, n) { a[n] }
}

formulas! { QUATERNION for Quaternion;
    pub fn from_xyzw(x, y, z, w) { build(x, y, z, w) }
    pub fn from_axis_angle(axis, angle) { build(axis * (0.5 * angle).sin(), (0.5 * angle).cos()) }
    pub fn from_rotation_x(angle) { from_axis_angle(vector(1.0, 0.0, 0.0), angle) }
    pub fn from_rotation_y(angle) { from_axis_angle(vector(0.0, 1.0, 0.0), angle) }
    pub fn from_rotation_z(angle) { from_axis_angle(vector(0.0, 0.0, 1.0), angle) }
    pub fn from_scaled_axis(v) {
        let angle = v.length();
        (angle == 0.0).pick(unit_element(), from_axis_angle(v / angle, angle))
    }
    fn unit_element() { build(0.0, 0.0, 0.0, 1.0) }
    pub fn conjugate(a) { build(-a.xyz(), a.w) }
    pub fn inverse(a) { a.conjugate() }
    pub fn angle_between(a, b) { a.dot(b).abs().min(1.0).acos() * 2.0 }
    pub fn mul_quat(a, b) { a * b }
    pub fn mul_vec3(a, v) { a * v }
    pub fn lerp(a, b, s) { (a * (1.0 - s) + (a.dot(b) < 0.0).pick(-b, b) * s).normalize() }
    pub fn slerp(a, b, s) {
        let (end, nearness) = ((a.dot(b) < 0.0).pick(-b, b), a.dot(b).abs());
        if nearness > 1.0 - f32::EPSILON {
            a.lerp(end, s)
        } else {
            let angle = nearness.acos();
            (a * (angle * (1.0 - s)).sin() + end * (angle * s).sin()) / angle.sin()
        }
    }
    fn times_alike(a, b) {
        let (u, v) = (a.xyz(), b.xyz());
        build(a.w * v + b.w * u + u.cross(v), a.w * b.w - u.dot(v))
    }
    fn times_vector(a, v) {
        let u = a.xyz();
        v * (a.w * a.w - u.dot(u)) + u * (2.0 * v.dot(u)) + u.cross(v) * (2.0 * a.w)
    }
}

formulas! { MATRIX for Matrix;
    pub fn from_cols(columns);
    pub fn from_cols_array(items) { build(items) }
    pub fn from_diagonal(v) { build(0.0).each(|column, i| column.each(|zero, j| (i == j).pick(v[i], zero))) }
    fn unit_element() { from_diagonal(vector(1.0, 1.0, 1.0, 1.0)) }
    pub fn to_cols_array(ref a) { array(a) }
    pub fn col(ref a, n) { a[n] }
    pub fn row(ref a, n) { vector(a.each(|column| column[n])) }
    pub fn transpose(ref a) { a.each(|_, n| a.row(n)) }
    pub fn mul_vec2(ref a, v) where Two { a * v }
    pub fn mul_vec3(ref a, v) where Three { a * v }
    pub fn mul_vec4(ref a, v) where Four { a * v }
    pub fn transform_point2(ref a, v) where Three { (a * v.extend(1.0)).xy() }
    pub fn transform_vector2(ref a, v) where Three { a[0usize].xy() * v.x + a[1usize].xy() * v.y }
    pub fn transform_point3(ref a, v) where Four { (a * v.extend(1.0)).xyz() }
    pub fn transform_vector3(ref a, v) where Four { (a[0usize] * v.x + a[1usize] * v.y + a[2usize] * v.z).xyz() }
    pub fn project_point3(ref a, v) where Four { let seen = a * v.extend(1.0); seen.xyz() / seen.w }
    fn times_alike(a, b) { b.each(|column| a * column) }
    fn times_vector(a, v) { (1usize..a.count_of_parts()).fold(a.x_axis * v.x, |sum, n| sum + a[n] * v[n]) }

    pub fn determinant(ref a) { a.cofactors().x_axis.dot(a.x_axis) }
    pub fn inverse(ref a) { a.cofactors().transpose() / a.determinant() }
    fn cofactors(m) {
        let (a, b) = (m.x_axis, m.y_axis);
        if m.count_of_parts() == 2usize {
            build(b.y, -b.x, -a.y, a.x)
        } else if m.count_of_parts() == 3usize {
            build(b.cross(m.z_axis), m.z_axis.cross(a), a.cross(b))
        } else {
            let (c, d) = (m.z_axis, m.w_axis);
            build(b.wedge(c, d), -a.wedge(c, d), d.wedge(a, b), -c.wedge(a, b))
        }
    }
}

formulas! { OF_MATRICES for FloatVector;
    // The vector whose product with any `v` is the determinant of the columns `v`, `a`, `b` and `c`.
    fn wedge(a, b, c) {
        let across = b.xyz().cross(c.xyz());
        vector(a.xyz().cross(b.xyz() * c.w - c.xyz() * b.w) + across * a.w, -a.xyz().dot(across))
    }
}
