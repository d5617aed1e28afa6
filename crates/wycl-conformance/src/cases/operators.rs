//! Users' types and operators.

use bytemuck::{Pod, Zeroable};
use wycl::prelude::*;
use wycl::{Error, SourceLocation};

use super::iota;
use crate::harness::{Bench, Checked, Failure};

cases!(
    host_and_shader_layouts_differ,
    nested_padded_structs,
    parameters_and_namespaces,
    structs_named_like_the_aliases,
    init_goes_on_the_left,
    large_accumulators,
    errors_show_the_users_line,
    incomplete_operators,
);

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(C)]
struct Particle {
    cell: [u32; 3],
    mass: f32,
    tag: u32,
}

async fn host_and_shader_layouts_differ(bench: &Bench) -> Checked {
    let particle = |n: u32| Particle { cell: [n; 3], mass: n as f32, tag: n };
    let add = Custom::binary("Particle(a.cell + b.cell, a.mass + b.mass, a.tag + b.tag)");
    for queue in bench.queues() {
        ensure_eq!(queue.upload(&iota(20, particle))?.reduce(&add).await?, particle(190));
    }
    let columns = bench
        .cramped
        .upload(&iota(2000, particle))?
        .view([1000, 2])?
        .reduce(&add)
        .axes([0])
        .await?;
    ensure_eq!(columns.as_slice(), [particle(999_000), particle(1_000_000)]);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Pixel(u8, [i8; 2]);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Record {
    valid: bool,
    id: i64,
    pixels: [Pixel; 2],
    scale: wycl::f16,
}

async fn nested_padded_structs(bench: &Bench) -> Checked {
    let pixel = |n: u32| Pixel(n as u8, [-(n as i8 & 63), 5]);
    let record = |n: u32| Record {
        valid: n % 7 == 3,
        id: -(i64::from(n) << 33),
        pixels: [pixel(n), pixel(n + 1)],
        scale: (n as u8).into(),
    };
    let last_valid = Custom::binary("if b.valid { return b; } return a;");
    ensure_eq!(bench.native.upload(&iota(1000, record))?.reduce(last_valid).await?, record(997));

    let brightest = Custom::binary("Pixel(max(a._0, b._0), min(a._1, b._1))").commutative();
    let rows = bench
        .native
        .upload(&iota(64, pixel))?
        .slice(1..)?
        .view([21, 3])?
        .reduce(brightest)
        .axes([1])
        .await?;
    ensure_eq!(rows.as_slice(), iota(21, |row| pixel(3 * row + 3)));
    Ok(())
}

async fn parameters_and_namespaces(bench: &Bench) -> Checked {
    let count = |test: &str, limit: u16| {
        Custom::<u32, u32, u32>::new("count")
            .functions(&format!("struct load {{ test: u32 }} fn test(x: load, y: u32) -> bool {{ return x.test {test} y; }}"))
            .constant("limit", limit)
            .lift("u32(test(load(value), limit))")
            .combine("a + b")
            .identity("0u")
    };
    let x = bench.native.upload(&iota(1000, |n| n))?;
    ensure_eq!(x.reduce((count("<", 10), count(">", 899))).await?, (10, 100));
    let before = bench.native.usage().pipelines_compiled;
    ensure_eq!(x.reduce((count("<", 500), count(">", 0))).await?, (500, 999));
    ensure_eq!(bench.native.usage().pipelines_compiled, before);
    Ok(())
}

async fn structs_named_like_the_aliases(bench: &Bench) -> Checked {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Acc(u32);
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Output(u32);

    let last = Custom::<u32, Acc, Output>::new("last")
        .lift("Acc(value)")
        .combine("b")
        .finish("Output(acc._0)");
    let x = bench.native.upload(&iota(50_000, |n| n))?;
    ensure_eq!(x.reduce((last, Min)).await?, (Output(49_999), 0));
    Ok(())
}

async fn init_goes_on_the_left(bench: &Bench) -> Checked {
    let compose = |f: [u32; 2], g: [u32; 2]| {
        [f[0].wrapping_mul(g[0]), f[1].wrapping_mul(g[0]).wrapping_add(g[1])]
    };
    let operator = Custom::binary("vec2(a.x * b.x, a.y * b.x + b.y)");
    for len in [0, 1, 2, 257, 30_000] {
        let maps = iota(len, |n| [2 * n + 3, n ^ 0x55]);
        let found = bench.cramped.upload(&maps)?.reduce(operator.clone().init([5, 9])).await?;
        ensure_eq!(found, maps.into_iter().fold([5, 9], compose));
    }
    ensure_error!(bench.cramped.zeros(0)?.reduce(operator).await, Error::EmptyReduction { .. });
    Ok(())
}

fn histogram<const N: usize>() -> Custom<u32, [u32; N]> {
    Custom::new("histogram")
        .functions(&format!("const N = {N}u;"))
        .lift("var bins = Acc(); bins[value % N] = 1u; return bins;")
        .combine("var sum = a; var other = b; for (var n = 0u; n < N; n++) { sum[n] += other[n]; } return sum;")
        .identity("Acc()")
        .commutative()
}

async fn large_accumulators(bench: &Bench) -> Checked {
    let x = bench.portable.upload(&iota(40 * 100, |n| n))?;
    ensure_eq!(x.reduce(histogram::<40>()).await?, [100; 40]);
    ensure_error!(
        x.reduce(histogram::<257>()).await,
        Error::LimitExceeded { requested: 1028, limit: 1024, .. }
    );
    Ok(())
}

/// Where the shader error of `result` points.
pub(super) fn location<T>(result: wycl::Result<T>) -> Checked<SourceLocation> {
    match result.err() {
        Some(Error::Shader { message, location: Some(location) })
            if !message.contains("wycl_1") =>
        {
            Ok(*location)
        }
        other => Err(Failure::Wrong(format!("expected a located shader error, found {other:?}"))),
    }
}

async fn errors_show_the_users_line(bench: &Bench) -> Checked {
    let (x, out) = (bench.native.upload(&[1.0f32, 2.0])?, bench.native.zeros(1)?);
    x.reduce(Sum).write_to(&out)?;

    let typo = Custom::<f32>::binary("let é = Value(a);\n  return Acc(é) + bb;");
    let at = location(x.reduce(&typo).await)?;
    ensure_eq!(
        (&*at.label, at.line, at.column, &*at.source_line),
        ("combine", 2, 19, "  return Acc(é) + bb;")
    );
    let at = location(
        x.reduce(Custom::<f32>::binary("let c = a;\nlet d = c + vec2(1u);\nreturn c;")).await,
    )?;
    ensure_eq!((&*at.label, at.line), ("combine", 2));
    let at =
        location(x.reduce(Custom::<f32>::binary("a + b").functions("\nfn f() { /* open")).await)?;
    ensure_eq!((&*at.label, at.line, at.column), ("functions", 2, 10));
    ensure_eq!(location(x.reduce(Custom::<f32>::binary("a < b")).await)?.source_line, "a < b");

    // An early error leaves the buffer alone; a late one sticks to it, and to what comes of it.
    if x.reduce(&typo).write_to(&out).is_ok() {
        location(out.download().await)?;
        location(out.reduce(Sum).await)?;
        x.reduce(Sum).write_to(&out)?;
    }
    ensure_eq!(out.download().await?, [3.0]);
    Ok(())
}

async fn incomplete_operators(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[1.0f32])?;
    ensure_error!(x.reduce(Custom::<f32>::new("no combine")).await, Error::InvalidOperator { .. });
    ensure_error!(
        x.reduce(Custom::<f32, u32>::new("no lift").combine("a")).await,
        Error::InvalidOperator { .. }
    );
    ensure_error!(x.reduce(Custom::binary("a").skip_nan()).await, Error::InvalidOperator { .. });
    ensure_error!(
        x.reduce(Custom::binary("a").constant("b", 1u32)).await,
        Error::InvalidName { .. }
    );
    Ok(())
}
