//! Mistakes in users' WGSL.

use wycl::Error;
use wycl::prelude::*;

use super::iota;
use crate::harness::{Bench, Checked, Failure};

cases!(
    barriers_where_none_may_be,
    barriers_that_some_miss,
    barriers_are_checked_in_every_kernel,
    blanks_that_wgsl_knows,
    limits_come_at_once,
    name_types_and_lines
);

async fn barriers_where_none_may_be(bench: &Bench) -> Checked {
    let (queue, x) = (&bench.native, bench.native.upload(&[1u32, 2, 3])?);
    let is_at = |error: &Error, label: &str| matches!(error, Error::Shader { location: Some(at), .. } if at.label == label);
    let in_operator = x.reduce(Custom::binary("workgroupBarrier(); return a + b;")).await;
    ensure_error!(in_operator, error if is_at(error, "combine"));
    let helpers = "fn inner() { storageBarrier(); } fn outer(n: u32) -> u32 { inner(); return n; }";
    ensure_error!(x.map::<u32>("outer(x)").functions(helpers).await, error if is_at(error, "expression"));
    ensure_error!(queue.submit(|h| h.parallel_for([4], "workgroupBarrier();")), error if is_at(error, "kernel"));
    // A shared library may have functions that this body does not call.
    ensure_eq!(x.map::<u32>("x").functions(helpers).reduce(Sum).await?, 6);
    Ok(())
}

async fn barriers_that_some_miss(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.native, bench.native.zeros::<u32>(128)?);
    let run = async |body: &str, n: u32| {
        out.fill(0)?;
        queue.submit(|h| {
            h.write("out", &out);
            h.constant("n", n);
            h.reduce_over_group::<u32>("total", WrappingSum);
            h.functions("fn total_below(own: u32, end: u32) -> u32 { if own >= end { return 0u; } return total(1u); }");
            h.functions("var<private> own: u32; fn is_below(end: u32) -> bool { return own < end; }");
            h.functions("fn halve(total: u32) -> u32 { return total / 2u; }");
            h.parallel_for_nd_range([128], [64], body)
        })?;
        out.download().await
    };
    ensure_error!(run("if id.x < 4u { out[id.x] = total(1u); }", 0).await, Error::Shader { location: Some(at), .. } if at.column == 28);
    ensure_eq!(
        run("if group_id.x < n { out[id.x] = total(1u); }", 1).await?,
        [[64; 64], [0; 64]].concat()
    );

    // A variable may have an algorithm's name.
    let named_alike = "let total = total(1u); let total_init = 2u; if id.x == 0u { out[0] = halve(total) + total_init; }";
    ensure_eq!(run(named_alike, 0).await?[..2], [34, 0]);

    // Browsers and FXC refuse these whatever `n` is. A GPU need not come back from a barrier that some miss.
    if queue.device().kind() != wycl::DeviceKind::Cpu || queue.device().backend() != "vulkan" {
        return Ok(());
    }
    for body in [
        "if id.x < n { out[id.x] = total(1u); }",
        "let own = id.x; if own >= n { return; } out[id.x] = total(1u);",
        "if id.x >= n {} else { out[id.x] = total(1u); }",
        "for (var k = id.x; k < n; k += 128u) { out[k] = total(1u); }",
        "var k = id.x; loop { if k >= n { break; } out[k] = total(1u); k += 128u; }",
        "out[id.x] = total_below(id.x, n);",
        "out[id.x] = 64u * u32(id.x < n && total(1u) > 0u);",
        "own = id.x; if is_below(n) { out[id.x] = total(1u); }",
        "var k = 0u; loop { out[id.x] = total(1u) * u32(id.x < n); continuing { k++; break if k > u32(id.x < n); } }",
        "if id.x < n { storageBarrier(); out[id.x] = 64u; }",
    ] {
        ensure_eq!(run(body, 64).await?, [[64; 64], [0; 64]].concat());
        let error = run(body, 70).await.err();
        ensure!(
            matches!(&error, Some(Error::Shader { message, .. }) if message.contains("only some")),
            "{body} gives {error:?}"
        );
    }
    Ok(())
}

async fn barriers_are_checked_in_every_kernel(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.portable, bench.portable.zeros::<u32>(128)?);
    // As above.
    if queue.device().kind() != wycl::DeviceKind::Cpu || queue.device().backend() != "vulkan" {
        return Ok(());
    }
    let (plain, other) = ("if id.x < n { workgroupBarrier(); }", queue.zeros::<u32>(1)?);
    let variable = "var<workgroup> flag: u32;";
    for (functions, tile_len, more_buffers, body) in [
        (variable, 1, 0, plain),
        ("", 4096, 0, plain),
        ("", 1, 7, plain),
        (variable, 1, 0, "if id.x < n { _ = workgroupUniformLoad(&flag); }"),
        ("", 1, 0, "if id.x < n { workgroupBarrier(); } else { workgroupBarrier(); }"),
    ] {
        for n in [64u32, 70] {
            out.fill(0)?;
            queue.submit(|h| {
                h.write("out", &out);
                (0..more_buffers).for_each(|n| h.read(&format!("other{n}"), &other));
                h.local::<u32>("tile", tile_len);
                h.constant("n", n);
                h.functions(functions);
                h.parallel_for_nd_range(
                    [128],
                    [64],
                    &format!("tile[0] = 1u; {body} out[id.x] = tile[0];"),
                )
            })?;
            let found = out.download().await;
            let is_missed = matches!(&found, Err(Error::Shader { message, .. }) if message.contains("only some"));
            ensure!(
                if n == 64 { found == Ok(vec![1; 128]) } else { is_missed },
                "{body}, {tile_len}, {more_buffers}: {found:?}"
            );
        }
    }
    Ok(())
}

async fn blanks_that_wgsl_knows(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[5u32; 4])?;
    let last_index = Custom::<u32>::binary("max(a, b)").lift("\u{200e}index.lo\u{200f}");
    ensure_eq!(x.reduce(last_index).await?, 3);
    bench.native.submit(|h| {
        h.write("x", &x);
        h.parallel_for([4], "x\u{200e}[id.x] = id.x;")
    })?;
    ensure_eq!(x.download().await?, iota(4, |n| n));
    Ok(())
}

async fn limits_come_at_once(bench: &Bench) -> Checked {
    let (queue, x) = (&bench.native, bench.native.upload(&[1u32, 2])?);
    let compiled = queue.usage().pipelines_compiled;
    let long_sum = format!("a + b{}", " + 0u".repeat(5000));
    ensure_error!(x.reduce(Custom::binary(long_sum)).await, Error::LimitExceeded { .. });
    let many_branches = format!("if id.x == 0u {{}}{}", " else if id.x == 1u {}".repeat(1500));
    ensure_error!(
        queue.submit(|h| h.parallel_for([1], &many_branches)),
        Error::LimitExceeded { .. }
    );
    let many_shifts = format!("(a + b){}", " << 0u".repeat(5000));
    ensure_error!(x.reduce(Custom::binary(many_shifts)).await, Error::LimitExceeded { .. });
    let many_functions: String =
        (0..5000).map(|n| format!("fn f{n}() {{ f{}(); }}", n + 1)).collect();
    ensure_error!(x.map::<u32>("x").functions(&many_functions).await, Error::LimitExceeded { .. });
    let many_constants = queue.submit(|h| {
        (0..5000).for_each(|n| h.constant(&format!("c{n}"), n));
        h.single_task("")
    });
    ensure_error!(many_constants, Error::LimitExceeded { .. });
    ensure_eq!(queue.usage().pipelines_compiled, compiled);
    Ok(())
}

async fn name_types_and_lines(bench: &Bench) -> Checked {
    if cfg!(target_family = "wasm") {
        return Err(Failure::Lacks("naga"));
    }
    let (queue, x, y) =
        (&bench.native, bench.native.zeros::<f32>(4)?, bench.native.zeros::<f32>(4)?);
    let check = |outcome: wycl::Result<()>, line: &str, signs: &[&str]| {
        let is_clear = |message: &str| {
            signs.iter().all(|sign| message.contains(sign)) && !message.contains(['[', '{'])
        };
        ensure_error!(outcome, Error::Shader { message, location: Some(at) } if at.source_line == line && is_clear(message));
        Ok::<_, Failure>(())
    };
    for (line, signs) in [
        ("if id.x < n {}", &["`u32` and `wycl_u64`", "`n` is a Rust u64"][..]),
        ("y[id] = x[id];", &["`vec3<u32>`", "`id.x`"]),
        ("x[id.x] = 1.0;", &["`write`"]),
        ("x_store(id.x, 1.0);", &["`x` is declared with `read`"]),
        ("y[0] = log2(x[0] * step);", &["`step` is a Rust f64"]),
        ("y[0] = sqrt(id.x);", &["`sqrt`", "u32"]),
        ("if x[0] {}", &["`bool`", "`f32`"]),
        ("y[local_id.x] = 0.0;", &["`parallel_for_nd_range`"]),
    ] {
        let outcome = queue.submit(|h| {
            h.read("x", &x);
            h.write("y", &y);
            h.constant("n", y.len());
            h.constant("step", 0.1);
            h.parallel_for([4], &format!("y[1] = 2.0 * x[1];\n{line}"))
        });
        check(outcome.map(drop), line, signs)?;
    }
    let wide = queue.zeros::<f64>(1)?;
    check(wide.map::<f64>("x * x").await.map(drop), "x * x", &["`*`", "`native_f64()`"])?;
    check(wide.map::<f64>("x * 2.0").await.map(drop), "x * 2.0", &["a number", "`native_f64()`"])?;
    check(x.map::<bool>("index % 2 == 0").await.map(drop), "index % 2 == 0", &["`==`", "`.lo`"])?;
    check(x.map::<f32>("f16(x)").await.map(drop), "f16(x)", &["is an `f32`"])?;
    check(x.zip(&y).map::<f32>("x.0").await.map(drop), "x.0", &["`._0`"])?;
    check(x.map::<f32>("let d = x; d * d").await.map(drop), "let d = x; d * d", &["`return"])?;
    check(x.map::<f32>("vec2(x)").await.map(drop), "vec2(x)", &["`f32`", "`vec2<f32>`"])
}
