//! glam's types as elements, and their methods in closures beside glam's own on the host.

use std::array::from_fn;

use glam::{
    BVec3, IVec2, IVec3, Mat2, Mat3, Mat4, Quat, UVec3, UVec4, Vec2, Vec2Swizzles, Vec3, Vec3A,
    Vec3Swizzles, Vec4, Vec4Swizzles, ivec2, vec2, vec3,
};
use wycl::Closure;
use wycl::prelude::*;

use super::language::agree_on;
use super::{iota, scrambled};
use crate::harness::{Bench, Checked};

cases!(types_are_elements, vectors_of_floats, vectors_of_integers, quaternions, matrices);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Input {
    a: Vec4,
    b: Vec3A,
    c: Vec3,
    turn: Quat,
    matrix: Mat4,
    s: f32,
}

fn inputs() -> Vec<Input> {
    let mut rng = fastrand::Rng::with_seed(3);
    let input = |_| {
        let mut next = |_| 4.0 * rng.f32() - 2.0;
        Input {
            a: Vec4::from_array(from_fn(&mut next)),
            b: Vec3A::from_array(from_fn(&mut next)),
            c: Vec3::from_array(from_fn(&mut next)),
            turn: Quat::from_array(from_fn(&mut next)).normalize(),
            // Far from singular.
            matrix: Mat4::from_cols_array(&from_fn(&mut next)) * 0.2 + Mat4::IDENTITY * 2.0,
            s: 0.5 + next(0) / 5.0,
        }
    };
    (0..200).map(input).collect()
}

/// WGSL allows a sine an error of 2^-11, so those who use one give a wider `bound`.
async fn near<const N: usize>(
    bench: &Bench,
    bound: f32,
    closure: Closure<fn(Input) -> [Vec4; N]>,
) -> Checked {
    let (inputs, host) = (inputs(), closure.on_host().expect("it captures no source"));
    let found = bench.portable.upload(&inputs)?.map(&closure).await?;
    for (input, found) in inputs.iter().zip(found.iter()) {
        for (n, (found, expected)) in found.iter().zip(host(*input)).enumerate() {
            let allowed = bound * expected.abs().max_element().max(1.0);
            ensure!(
                found.abs_diff_eq(expected, allowed),
                "result {n}: expected {expected}, found {found}"
            );
        }
    }
    Ok(())
}

async fn types_are_elements(bench: &Bench) -> Checked {
    let (queue, inputs) = (&bench.portable, inputs());
    let all = queue.upload(&inputs)?;
    ensure_eq!(all.download().await?, inputs);
    let (points, on_host) =
        (all.map(gpu!(|input: Input| input.c)), || inputs.iter().map(|input| input.c));
    ensure_eq!(
        Some(points.reduce((Min, Max)).await?),
        on_host().reduce(Vec3::min).zip(on_host().reduce(Vec3::max))
    );
    // WGSL sees the arrays that they convert to.
    ensure_eq!(
        all.map::<Vec3A>("x.b + x.matrix[1].xyz").await?[7],
        inputs[7].b + Vec3A::from_vec4(inputs[7].matrix.y_axis)
    );
    let (camera, padded) = (inputs[3], queue.upload(&[Vec3A::X, Vec3A::NEG_Z])?);
    ensure_eq!(points.map(gpu!(|_: Vec3| (camera, padded[1]))).await?[0], (camera, Vec3A::NEG_Z));
    Ok(())
}

async fn vectors_of_floats(bench: &Bench) -> Checked {
    near(
        bench,
        2e-5,
        gpu!(|Input { a, b, c, s, .. }: Input| {
            let (b, mut moved) = (Vec3::from(b), a);
            moved += Vec4::ONE;
            moved.y *= 2.0;
            moved[(s * 4.0) as usize] = -1.0;
            let Vec3 { x, z, .. } = c;
            let flat =
                vec2(x, z).perp().rotate(a.xy()) + a.zw() - c.xz() * c.yz() + c.truncate().yx();
            [
                2.0 * a - moved / s + (-c % 0.75).extend(0.0),
                b.cross(c).extend(b.dot(c)),
                Vec4::new(a.length(), b.distance(c), c.length_squared(), b.distance_squared(c)),
                Vec4::from((c.normalize(), a.length_recip())),
                Vec4::from((flat, flat.perp_dot(Vec2::X), Vec3::ZERO.normalize_or_zero().x)),
                a.min(moved).max(Vec4::splat(-1.0)) + a.clamp(Vec4::NEG_ONE, Vec4::ZERO).abs(),
                a.floor()
                    + 4.0 * a.ceil()
                    + 16.0 * a.round()
                    + a.trunc()
                    + a.fract()
                    + a.signum().copysign(moved),
                Vec4::from_array([
                    a.min_element(),
                    a.max_element(),
                    a.element_sum(),
                    a.element_product(),
                ]),
                (b.lerp(c, s) + b.midpoint(c) + b.reflect(c.normalize()) + b.project_onto(c)
                    - 2.0 * b.reject_from(c))
                .extend(0.0),
                Vec4::select(
                    a.cmplt(moved) & !a.cmpge(Vec4::ZERO) | a.cmpeq(moved),
                    a.exp(),
                    a.abs().powf(1.5),
                ),
                a.mul_add(a, moved).with_z(s).with_x(x)
                    + (a.abs() + 1.0).recip()
                    + a.map(|own| own * s)
                    + a.rem_euclid(Vec4::ONE),
                (vec3(x, s, z).clamp_length_max(1.5)
                    + c.zyx()
                    + c.yzx() * c.zxy()
                    + [b, c].iter().sum::<Vec3>())
                .extend(c.to_array()[1]),
                Vec4::from(
                    [
                        a.is_finite(),
                        a.is_nan(),
                        b.abs_diff_eq(c, 2.0),
                        a.cmpgt(moved).any() != b.cmple(c).all(),
                    ]
                    .map(f32::from),
                ),
            ]
        }),
    )
    .await?;
    near(
        bench,
        2e-3,
        gpu!(|input: Input| [Vec2::from_angle(input.s)
            .extend(input.c.xy().to_angle())
            .extend(0.0)]),
    )
    .await
}

async fn vectors_of_integers(bench: &Bench) -> Checked {
    let cells = iota(200, |n| {
        IVec3::from_array(from_fn(|axis| (scrambled(3 * n + axis as u32) % 200) as i32 - 100))
    });
    agree_on(
        bench,
        &cells,
        gpu!(|cell: IVec3| {
            let hash = cell.as_uvec3().wrapping_mul(UVec3::new(73_856_093, 19_349_663, 83_492_791))
                >> 3u32;
            let flat = (cell.truncate() / 7 + cell.yz() % ivec2(3, -5)).max(IVec2::splat(-9)).abs();
            let inside = cell.cmpne(IVec3::ZERO) ^ BVec3::new(true, false, cell.x > 0);
            (
                (hash ^ hash.zxy() & 0xffff).extend(hash.x) | UVec4::ONE,
                flat,
                cell.rem_euclid(IVec3::splat(16)) - cell.div_euclid(IVec3::splat(16)).signum()
                    + (cell.as_vec3() * 0.5).as_ivec3(),
                [
                    cell.dot(cell.zyx()),
                    cell.min_element(),
                    cell.cross(-cell.yzx()).length_squared() % 1000,
                ],
                (inside.test(2), cell == cell.abs(), <[u32; 3]>::from(inside)),
            )
        }),
    )
    .await
}

async fn quaternions(bench: &Bench) -> Checked {
    near(
        bench,
        2e-5,
        gpu!(|Input { a, b, c, turn, s, .. }: Input| {
            let other = Quat::from_xyzw(a.x, a.y, a.z, a.w).normalize();
            [
                Vec4::from(turn * other),
                (turn * c + Vec3::from(turn.inverse() * b) + other.mul_vec3(c))
                    .extend(turn.dot(other)),
                Vec4::from(turn.lerp(other, s) + -turn.conjugate().mul_quat(Quat::IDENTITY) * 2.0),
                Vec4::from([turn, other].into_iter().product::<Quat>()),
            ]
        }),
    )
    .await?;
    near(
        bench,
        4e-3,
        gpu!(|Input { c, turn, s, .. }: Input| {
            let euler = Quat::from_rotation_x(c.x)
                * Quat::from_rotation_y(c.y)
                * Quat::from_rotation_z(c.z);
            let far = turn * Quat::from_axis_angle(c.normalize(), 1.0 + s);
            let angles =
                Quat::from_xyzw(turn.angle_between(far), c.angle_between(Vec3::X), 0.0, 0.0);
            [euler, far, turn.slerp(far, s), Quat::from_scaled_axis(c), angles].map(Vec4::from)
        }),
    )
    .await
}

async fn matrices(bench: &Bench) -> Checked {
    near(
        bench,
        2e-5,
        gpu!(|Input { a, c, matrix, s, .. }: Input| {
            let three =
                Mat3::from_cols(matrix.x_axis.xyz(), matrix.col(1).xyz(), matrix.row(2).xyz());
            let two = Mat2::from_cols_array(&[2.0, s, a.x * 0.1, 3.0]);
            let product = (matrix * matrix.transpose() - Mat4::from_diagonal(a)) * 0.5;
            [
                matrix * a + product.mul_vec4(a),
                matrix.inverse() * a,
                (three.inverse() * c + (three * three).mul_vec3(c))
                    .extend(product.to_cols_array()[6]),
                Vec4::from((
                    two.inverse() * a.xy() + two.mul_vec2(a.zw()),
                    (2.0 * two + Mat2::IDENTITY).y_axis,
                )),
                Vec4::new(matrix.determinant(), three.determinant(), two.determinant(), 0.0),
                (matrix.transform_point3(c)
                    + 2.0 * matrix.transform_vector3(c)
                    + matrix.project_point3(0.2 * c))
                .extend(0.0),
                Vec4::from((three.transform_point2(a.xy()), three.transform_vector2(a.zw()))),
            ]
        }),
    )
    .await
}
