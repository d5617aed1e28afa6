//! Users' loops and branches, of which Mesa's software adapters silently drop what passes their limits.

use wycl::prelude::*;
use wycl::{Bins, Error};
use wycl_runtime::internal::{Compiler, Runtime};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases!(
    in_a_map_take_nothing_from_a_sum,
    in_an_operator_have_their_share,
    that_are_long_are_right_or_an_error,
    and_deep_branches_are_right_or_an_error;
    slow: in_a_map_take_nothing_from_any_verb
);

/// Counts up to `x`, in steps that no compiler can add up.
const COUNTING: &str = "var n = 0u; for (var k = 0u; k < x; k++) { n = n * one + one; } return n;";

fn counted(trips: &Buffer<u32>) -> Expression<u32> {
    trips.map(COUNTING).constant("one", 1u32)
}

async fn in_a_map_take_nothing_from_a_sum(bench: &Bench) -> Checked {
    let queue = &bench.native;
    ensure_eq!(counted(&queue.upload(&[22; 131_072])?).reduce(Sum).await?, 2_883_584);
    ensure_eq!(counted(&queue.upload(&iota(64, |n| 900 * n))?).reduce(Sum).await?, 900 * 63 * 32);
    Ok(())
}

async fn in_a_map_take_nothing_from_any_verb(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.native, iota(150_000, |n| 200 + scrambled(n) % 101));
    let (plain, mut sorted) = (queue.upload(&host)?, host.clone());
    let (x, total) = (counted(&plain), host.iter().map(|&n| u64::from(n)).sum::<u64>());
    sorted.sort_unstable();
    let counts = iota(301, |key| host.iter().filter(|&&n| n == key).count() as u64);
    let large: Vec<_> = host.iter().copied().filter(|&n| n > 250).collect();
    let is_large = x.map::<bool>("x > 250u");

    ensure_eq!(x.scan(Sum).await?.as_slice().last(), Some(&total));
    ensure_eq!(x.reduce(Sum).segments_from_host(&[0, 150_000]).await?.as_slice(), [total]);
    ensure_eq!(plain.reduce(Min).mask(&is_large).await?, 251);
    ensure_same(plain.select(&is_large).await?.as_slice(), &large, "a selection")?;
    ensure_same(x.sort().await?.as_slice(), &sorted, "a sort")?;
    ensure_same(plain.sort().values(&x).await?.as_slice(), &sorted, "values")?;
    ensure_eq!(x.top(2).smallest().await?.0.as_slice(), &sorted[..2]);
    ensure_eq!(x.quantile(1.0).await?, 300.0);
    ensure_same(x.histogram(Bins::even(301, 0.0..=301.0)).await?.as_slice(), &counts, "bins")?;
    let ones = plain.map::<bool>("true");
    ensure_same(ones.reduce(Sum).by_key(&x, 301).await?.as_slice(), &counts, "keys")?;
    ensure_eq!(x.reduce(Sum).by_key(plain.map::<u32>("0u"), 1).await?.as_slice(), [total]);
    Ok(())
}

async fn in_an_operator_have_their_share(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.native, iota(131_072, |n| 22 + scrambled(n) % 80));
    let (x, total) = (queue.upload(&host)?, host.iter().sum::<u32>());
    let sum = Custom::<u32>::binary("a + b").constant("one", 1u32).identity("0u").commutative();
    let sum = sum.lift(format!("let x = value; {COUNTING}"));
    ensure_eq!(x.reduce(&sum).await?, total);
    ensure_eq!(x.scan(&sum).await?.as_slice().last(), Some(&total));
    ensure_eq!(x.reduce(&sum).by_key(x.map::<u32>("0u"), 1).await?.as_slice(), [total]);
    Ok(())
}

fn right_or_cut(bench: &Bench, found: wycl::Result<Vec<u32>>, expected: u32) -> Checked {
    let is_cut = matches!(&found, Err(Error::Shader { message, .. }) if message.contains("65,535"));
    let may_cut = bench.native.device().kind() == wycl::DeviceKind::Cpu;
    ensure!(found == Ok(vec![expected]) || (is_cut && may_cut), "{found:?} for {expected}");
    Ok(())
}

async fn that_are_long_are_right_or_an_error(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    let (ones, out) = (queue.upload(&[1u32; 100_000])?, queue.zeros::<u32>(1)?);
    for trips in [100_000, 1000] {
        queue.submit(|h| {
            // As many as a kernel may have.
            (0..7).for_each(|n| h.read(&format!("ones{n}"), &ones));
            h.write("out", &out);
            h.constant("trips", trips);
            h.single_task(
                "var n = 0u; for (var k = 0u; k < trips; k++) { n += ones0[k]; } out[0] = n;",
            )
        })?;
        right_or_cut(bench, out.download().await, trips)?;
        queue.submit(|h| {
            h.read("ones", &ones);
            h.write("out", &out);
            h.constant("trips", trips);
            h.joint_reduce::<u32>("total", "ones", WrappingSum);
            h.parallel_for_nd_range(
                [1],
                [1],
                "let n = total(0u, trips); if id.x == 0u { out[0] = n; }",
            )
        })?;
        right_or_cut(bench, out.download().await, trips)?;
        let mapped = counted(&queue.upload(&[trips])?).await;
        right_or_cut(bench, mapped.map(wycl::Array::into_vec), trips)?;
        out.fill(0)?;
    }
    ensure_eq!(counted(&queue.upload(&[1000])?).await?.as_slice(), [1000]);
    Ok(())
}

async fn and_deep_branches_are_right_or_an_error(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, out) = (queue.upload(&iota(100, |n| n))?, queue.zeros::<u32>(100)?);
    for (branch, after) in [
        (" else if v == #u { out[id.x] = @u; }", ""),
        (" if v == #u { out[id.x] = @u; return; }", "out[id.x] = 0u;"),
    ] {
        for len in [40, 100] {
            let text =
                |n: u32| branch.replace('#', &n.to_string()).replace('@', &(7 * n + 1).to_string());
            let body =
                format!("let v = x[id.x]; if v > 999u {{}}{} {after}", iota(len, text).concat());
            let outcome = queue.submit(|h| {
                h.read("x", &x);
                h.write("out", &out);
                h.parallel_for([len.into()], &body)
            });
            // Browsers and FXC have limits of their own, and say so.
            let has_limit = queue.device().kind() == wycl::DeviceKind::Cpu
                || queue.compiler() == Compiler::Fxc
                || cfg!(target_family = "wasm");
            let found = match outcome.map(|_| out.download()) {
                Ok(download) => download.await,
                Err(error) => Err(error),
            };
            match found {
                Ok(found) => {
                    ensure_same(&found[..len as usize], &iota(len, |n| 7 * n + 1), branch)?
                }
                Err(error) => {
                    ensure!(len > 64 && has_limit, "{len} of{branch}: {error}");
                    out.fill(0)?;
                }
            }
        }
    }
    Ok(())
}
