//! Closures in wycl's calls: where they go, what they capture, and how they panic.

use wycl::prelude::*;
use wycl::{Closure, Error, Extremum, Partial, Table};

use super::{compose, iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases! {
    are_maps_masks_and_keys,
    are_operators,
    capture_values,
    compile_nothing_for_new_values,
    have_captures_that_plans_set,
    index_buffers_and_views,
    search_and_walk_buffers,
    panic_late_with_their_line,
    end_their_loops_at_a_panic,
    panic_only_for_elements_that_exist,
    keep_their_names_in_partial_results,
    refuse_what_rustc_cannot_see,
    share_their_arithmetic_with_strings,
}

async fn are_maps_masks_and_keys(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(3000, |n| scrambled(n) % 1000));
    let (x, limit) = (queue.upload(&host)?, 600);
    let (is_high, high) =
        (gpu!(|x: u32| x > limit), Vec::from_iter(host.iter().copied().filter(|&x| x > limit)));
    ensure_same(&x.select(&is_high).await?, &high, "a selection")?;
    ensure_eq!(x.reduce(Count).mask(&is_high).await?, high.len() as u64);
    ensure_same(
        &x.select(gpu!(|_: u32, index: usize| index % 1000 == 7)).await?,
        &[host[7], host[1007], host[2007]],
        "by index",
    )?;
    let streamed = Stream::from_slice(&bench.streaming, &host).reduce(Sum).mask(is_high).await?;
    ensure_eq!(streamed, high.iter().copied().map(u64::from).sum::<u64>());

    let weighted = x.map(gpu!(|x: u32, index: u64| u64::from(x) * index));
    let sums = weighted.reduce(Sum).by_key(x.map(gpu!(|x: u32| (x % 3) as u8)), 3).await?;
    let sum_of = |key| {
        host.iter()
            .zip(0..)
            .filter(|(x, _)| **x % 3 == key)
            .map(|(x, n)| u64::from(*x) * n)
            .sum::<u64>()
    };
    ensure_eq!(*sums, [0, 1, 2].map(sum_of));

    let peaks = x.view([3, 1000])?.reduce(ArgMax).axis(1);
    let places =
        peaks.map(gpu!(|peak: Extremum<u32>| (peak.index().unwrap() as u32, peak.value()))).await?;
    for (row, &(at, value)) in host.chunks(1000).zip(places.iter()) {
        ensure_eq!((row[at as usize], Some(&value)), (value, row.iter().max()));
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Best {
    value: u8,
    at: u64,
}

async fn are_operators(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(5000, |n| [scrambled(n) | 1, n]));
    let then = gpu!(|f: [u32; 2], g: [u32; 2]| [
        f[0].wrapping_mul(g[0]),
        f[1].wrapping_mul(g[0]).wrapping_add(g[1])
    ]);
    let running = Vec::from_iter(host.iter().scan([1, 0], |all, map| {
        *all = compose(*all, map);
        Some(*all)
    }));
    let maps = queue.upload(&host)?;
    ensure_same(&maps.scan(&then).await?, &running, "a scan")?;
    ensure_eq!(maps.reduce(then.init([2, 5])).await?, compose([2, 5], &running[4999]));

    // Each step captures `bias`, and the last `finish` takes the place of the first.
    let (bytes, bias) = (iota(5000, |n| (scrambled(n) % 250) as u8), 3u8);
    let last_peak = Custom::new("last peak")
        .lift(gpu!(|value: u8, at: u64| Best { value: value + bias, at }))
        .combine(gpu!(|a: Best, b: Best| if (a.value, a.at) > (b.value, b.at) { a } else { b }))
        .identity(gpu!(|| Best { value: bias, at: 0 }))
        .finish(gpu!(|best: Best| (bias, best.at)))
        .finish(gpu!(|best: Best| (best.value - bias, best.at)))
        .seed(gpu!(|(value, at): (u8, u64)| Best { value: value + bias, at }))
        .commutative();
    let (expected, bytes) = (bytes.iter().copied().zip(0..).max(), queue.upload(&bytes)?);
    ensure_eq!(Some(bytes.reduce(&last_peak).await?), expected);
    ensure_eq!(bytes.reduce(last_peak.init((251, 9))).await?, (251, 9));

    // An accumulator is narrow at each step, and a string can be another step.
    let halved = Custom::<u8>::binary(gpu!(|a: u8, b: u8| a.wrapping_add(b)))
        .finish("acc / 2u")
        .commutative();
    ensure_eq!(queue.upload(&[200u8, 100, 7])?.reduce(halved).await?, 25);
    Ok(())
}

struct Settings {
    gain: f32,
    offsets: Buffer<f32>,
    name: String,
}

impl Settings {
    fn closure(&self) -> Closure<fn(u32) -> f32> {
        gpu!(|x: u32| self.gain * x as f32 + self.offsets[x as usize % 2]).named(&self.name)
    }
}

async fn capture_values(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(100, |n| n));
    // WGSL reserves some of these names, and wycl's bodies have others.
    let (target, index, value, r#loop, _größe) =
        (3u8, -5i64, (true, f16::from_f32(1.5)), 7usize, Some(2.5f64));
    let (large, best) = (
        std::array::from_fn::<_, 100, _>(|n| scrambled(n as u32)),
        &Best { value: 9, at: 1 << 40 },
    );
    let closure = gpu!(|x: u32| {
        let narrow = if value.0 { value.1.to_f32() } else { 0.0 };
        (
            i64::from(target) * index,
            narrow,
            large[(x as usize + r#loop) % 100],
            _größe > Some(f64::from(x)),
            best.at + u64::from((*best).value),
        )
    });
    super::language::agree_on(bench, &host, closure).await?;

    let settings =
        Settings { gain: 0.5, offsets: queue.upload(&[10.0, 20.0])?, name: "level".into() };
    ensure!(settings.closure().on_host().is_none(), "the host cannot read a buffer");
    ensure_eq!(*queue.upload(&[4u32, 5])?.map(settings.closure()).await?, [12.0, 22.5]);
    Ok(())
}

async fn compile_nothing_for_new_values(bench: &Bench) -> Checked {
    let queue = bench.within(bench.native.capabilities()).await?;
    let (x, mut compiled) = (queue.upload(&[0u32, 1, 2])?, None);
    for step in 1..5u32 {
        let table = queue.upload(&iota(2 + step, |n| n * step))?;
        let total = x
            .map(gpu!(|x: u32| table[x as usize] + step))
            .reduce(gpu!(|a: u32, b: u32| (a + b) % (100 + step)));
        ensure_eq!(total.await?, 6 * step);
        let now = queue.usage().pipelines_compiled;
        ensure_eq!(now, *compiled.get_or_insert(now));
    }
    Ok(())
}

async fn have_captures_that_plans_set(bench: &Bench) -> Checked {
    let (x, out) = (bench.portable.upload(&[1i32, 2])?, bench.portable.zeros::<i32>(2)?);
    let (plus, times) = (|by: i32| gpu!(|x: i32| x + by), |by: i32| gpu!(|x: i32| x * by));
    let mut plan = x.map(plus(1)).map(times(10)).prepare(&out)?;
    plan.run()?;
    ensure_eq!(out.download().await?, [20, 30]);
    plan.set_constant("by", 3)?;
    plan.run()?;
    ensure_eq!(out.download().await?, [12, 15]);

    let mut plan = x.map(plus(1).named("first")).map(times(10).named("second")).prepare(&out)?;
    plan.set_constant("second.by", -1)?;
    plan.run()?;
    ensure_eq!(out.download().await?, [-2, -3]);
    ensure_error!(plan.set_constant("by", 1), Error::InvalidConstant { cause, .. } if cause.contains("`first.by`, `second.by`"));

    let pair = (1u8, Best { value: 2, at: 3 });
    let mut plan = x.map(gpu!(|x: i32| x * i32::from(pair.0) + pair.1.at as i32)).prepare(&out)?;
    plan.set_constant("pair", (5u8, Best { value: 0, at: 100 }))?;
    plan.run()?;
    ensure_eq!(out.download().await?, [105, 110]);
    Ok(())
}

#[wycl::device]
fn neighbours(image: &Table<u8>, [row, column]: [usize; 2]) -> u32 {
    let [rows, _] = image.shape();
    u32::from(image[[row.saturating_sub(1), column]])
        + 1000 * u32::from(image[[(row + 1).min(rows - 1), column]])
}

async fn index_buffers_and_views(bench: &Bench) -> Checked {
    let (queue, pixels) = (&bench.portable, iota(35, |n| scrambled(n) as u8));
    let image = queue.upload(&pixels)?.view([7, 5])?.transpose();
    let found = image.map(gpu!(|_: u8, n: usize| neighbours(&image, [n / 7, n % 7]))).await?;
    let at = |row: u32, column: u32| u32::from(pixels[(5 * column + row) as usize]);
    ensure_same(
        &found,
        &iota(35, |n| at((n / 7).saturating_sub(1), n % 7) + 1000 * at((n / 7 + 1).min(4), n % 7)),
        "a view",
    )?;

    // A slice that starts anywhere, structs, vectors, a call's result, and a length on the device.
    let (bests, vectors) = (
        iota(9, |n| Best { value: n as u8, at: u64::from(n) << 33 }),
        iota(9, |n| [n, 2 * n, 3 * n, 4 * n]),
    );
    let (later, whole) = (&queue.upload(&bests)?.slice(3..)?, queue.upload(&vectors)?);
    let places = queue.upload(&[2u32, 0, 1])?;
    let (total, kept) = (places.reduce(Sum), places.select(gpu!(|n: u32| n > 0)));
    let found = places.map(gpu!(|n: u32| (
        later[n as usize],
        whole[n as usize + 6][3],
        total[0],
        kept.get(n as usize).copied().unwrap_or(77)
    )));
    ensure_eq!(*found.await?, [(bests[5], 32, 3, 77), (bests[3], 24, 3, 2), (bests[4], 28, 3, 1)]);
    Ok(())
}

#[wycl::device]
fn rank(sorted: &[u64], needle: u64) -> u32 {
    sorted.partition_point(|&key| key < needle) as u32
}

async fn search_and_walk_buffers(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(777, |n| u64::from(n / 3) << 30));
    let (keys, nothing, needles) = (
        queue.upload(&host)?,
        queue.zeros::<u64>(0)?,
        iota(900, |n| u64::from(scrambled(n) % 530) << 29),
    );
    let found = queue
        .upload(&needles)?
        .map(gpu!(|x: u64| [rank(&keys, x), rank(&keys[100..=400], x), rank(&nothing, x)]))
        .await?;
    let expected =
        Vec::from_iter(needles.iter().map(|&x| [rank(&host, x), rank(&host[100..=400], x), 0]));
    ensure_same(&found, &expected, "a search")?;

    let (offsets, values) =
        (queue.upload(&[0u32, 2, 2, 5])?, queue.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0])?);
    let rows = Expression::<u32>::iota(queue, [3]).map(gpu!(|row: u32| {
        let own = &values[offsets[row as usize] as usize..offsets[row as usize + 1] as usize];
        let mut all = 0.0;
        for value in &values {
            all += value;
        }
        own.iter().sum::<f32>() / all * 15.0
    }));
    let rows = rows.await?;
    ensure!(
        rows.iter().zip([3.0, 0.0, 12.0]).all(|(found, sum)| (found - sum).abs() < 1e-5),
        "{rows:?}"
    );
    Ok(())
}

#[wycl::device]
fn share(of: u32) -> (u32, u32) {
    (line_of_share(), 100 / of)
}

#[wycl::device]
fn line_of_share() -> u32 {
    const LINE: u32 = line!() - 5;
    LINE
}

async fn panic_late_with_their_line(bench: &Bench) -> Checked {
    let (queue, first) = (&bench.portable, line!() + 4);
    let table = queue.upload(&[5u32, 6, 7])?;
    let matrix = table.view([1, 3])?;
    let closure = gpu!(|(which, x): (u32, i32)| match which {
        0 => table[x as usize],
        1 => [1, 2][x as usize],
        2 => (100 / x) as u32,
        3 => (i32::MIN % x) as u32,
        4 => (1000i64 % i64::from(x)) as u32,
        5 => (x as usize - 1) as u32,
        6 => (x as usize * 100_000 * x as usize) as u32,
        7 => (x as f32 * 1e9) as usize as u32,
        8 => (x > 0).then_some(4).unwrap(),
        9 => table[1..x as usize].len() as u32,
        10 => matrix[[0, x as usize]],
        11 => (0..i64::from(x) << 31).take(1).count() as u32,
        12 => 5.clamp(1, x) as u32,
        13 if x != 1 => unreachable!("only 1 is"),
        14 => [(); 1].map(|()| assert_eq!(x, 1)).len() as u32,
        15 => share(x as u32).1,
        _ => 0,
    });
    let (bad, causes) = (
        [3, 2, 0, -1, 0, 0, 300, 5, 0, 4, 3, 2, 0, 2, 2, 0],
        [
            "out of bounds",
            "out of bounds",
            "divide by zero",
            "remainder with overflow",
            "divisor of zero",
            "below zero",
            "32 bits",
            "32 bits",
            "`None`",
            "range of a slice",
            "out of bounds",
            "2^32 items",
            "`clamp`",
            "only 1 is",
            "assert_eq!(x, 1)",
            "divide by zero",
        ],
    );
    let (inputs, out) = (queue.zeros::<(u32, i32)>(16)?, queue.zeros::<u32>(16)?);
    for (which, (x, words)) in (0..).zip(bad.into_iter().zip(causes)) {
        inputs.write(&iota(16, |n| (n, if n == which { x } else { 1 })))?;
        inputs.map(&closure).write_to(&out)?;
        let expected = if which == 15 { line_of_share() } else { first + which };
        ensure_error!(out.download().await, Error::Panicked { file, line, cause } if (*file, *line) == (file!(), expected) && cause.contains(words));
    }
    // The error sticks to what is made of the results, until they are written again.
    ensure_error!(out.reduce(Sum).await, error @ Error::Panicked { .. } if error.to_string().contains("closures.rs:"));
    inputs.write(&iota(16, |n| (n, 1)))?;
    inputs.map(&closure).write_to(&out)?;
    ensure_eq!(
        out.download().await?,
        [6, 2, 100, 0, 0, 0, 100_000, 1_000_000_000, 4, 0, 6, 1, 1, 0, 1, 100]
    );
    Ok(())
}

async fn end_their_loops_at_a_panic(bench: &Bench) -> Checked {
    let table = bench.portable.upload(&[5u32, 6, 7])?;
    let find = gpu!(|wanted: u32| {
        let mut at = 0;
        while table[at] != wanted {
            at += 1;
        }
        // What follows a panic must not take its place, nor run for long.
        (0..u32::MAX / (at as u32 % 4 + 1))
            .position(|n| n == 8 - wanted.min(8) && wanted < 8)
            .unwrap() as u32
    });
    ensure_eq!(*table.map(&find).await?, [3, 2, 1]);
    ensure_error!(
        bench.portable.upload(&[6u32, 8])?.map(&find).await,
        Error::Panicked { cause: "index out of bounds", .. }
    );
    Ok(())
}

/// Kernels work on whole tiles, and no step of an operator may see what pads those.
async fn panic_only_for_elements_that_exist(bench: &Bench) -> Checked {
    let least = Custom::<u32>::new("least")
        .lift(gpu!(|x: u32| x.clamp(1, x)))
        .combine(gpu!(|a: u32, b: u32| a.min(b).clamp(1, a.min(b))))
        .finish(gpu!(|least: u32| 1000 / least));
    let host = iota(1001, |n| 2 + scrambled(n) % 900);
    let of = |part: &[u32]| 1000 / part.iter().min().unwrap_or(&1);
    for queue in [&bench.portable, bench.queue(crate::harness::Limits::Portable)] {
        let (x, total) =
            (queue.upload(&host)?, least.clone().identity(gpu!(|| u32::MAX)).commutative());
        ensure_eq!(x.reduce(&least).await?, of(&host));
        ensure_same(
            &x.view([143, 7])?.reduce(&least).axis(1).await?,
            &Vec::from_iter(host.chunks(7).map(of)),
            "rows",
        )?;
        ensure_eq!(
            x.view([143, 7])?.reduce(&total).axis(0).await?[0],
            of(&iota(143, |n| host[7 * n as usize]))
        );
        ensure_same(&x.scan(&least).await?, &iota(1001, |n| of(&host[..=n as usize])), "a scan")?;
        ensure_eq!(
            *x.reduce(&total).segments_from_host(&[0u32, 5, 1001]).await?,
            [of(&host[..5]), of(&host[5..])]
        );
        let (even, is_even) = (
            Vec::from_iter(host.iter().copied().filter(|x| x % 2 == 0)),
            gpu!(|x: u32| x % 2 == 0),
        );
        ensure_eq!(x.reduce(&total).by_key(x.map(&is_even), 2).await?[1], of(&even));
        ensure_eq!(x.select(&is_even).reduce(&total).await?, of(&even));
        ensure_eq!(
            x.map(gpu!(|x: u32| x * (1 - x % 2))).reduce(&total).mask(x.map(&is_even)).await?,
            of(&even)
        );
        ensure_error!(x.map(gpu!(|x: u32| x % 2)).reduce(&least).await, Error::Panicked { .. });
    }
    Ok(())
}

async fn keep_their_names_in_partial_results(bench: &Bench) -> Checked {
    let (queue, modulo) = (&bench.portable, |base: u32| gpu!(|a: u32, b: u32| (a + b) % base));
    let x = queue.upload(&[5u32, 6, 7])?;
    let has =
        |bytes: &[u8], name: &str| bytes.windows(name.len()).any(|part| part == name.as_bytes());
    let unnamed = x.reduce(modulo(10)).partial(0).await?.to_bytes();
    ensure!(
        has(&unnamed, "|a:u32,b:u32|(a+b)%base") && !has(&unnamed, "combine"),
        "{}",
        String::from_utf8_lossy(&unnamed)
    );
    let stored = x.reduce(modulo(10).named("last digit")).partial(0).await?.to_bytes();
    ensure!(has(&stored, "last digit"), "{}", String::from_utf8_lossy(&stored));
    let partial = Partial::<u32>::from_bytes(&stored)?;
    ensure_eq!(partial.finish(queue, modulo(10).named("last digit")).await?, 8);
    ensure_error!(
        partial.finish(queue, modulo(11).named("last digit")).await,
        Error::InvalidPartial { .. }
    );
    Ok(())
}

#[wycl::device]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
}

#[wycl::device]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1)
}

#[derive(Clone, Copy, Element)]
struct Wrapper(Best);

impl std::ops::Deref for Wrapper {
    type Target = Best;

    fn deref(&self) -> &Best {
        &self.0
    }
}

#[wycl::device]
fn place_of(best: &Best) -> u64 {
    best.at
}

async fn refuse_what_rustc_cannot_see(bench: &Bench) -> Checked {
    let x = bench.portable.upload(&[1u32, 2])?;
    let wrapper = Wrapper(Best { value: 1, at: 2 });
    for (outcome, words) in [
        (x.select(gpu!(|x: f32| x > 0.0)).await.err(), "takes `f32`, but the elements are `u32`"),
        (x.map(gpu!(|n: u32| x[[0, n as usize]])).await.err(), "rank 2"),
        (x.map(gpu!(|n: u32| is_even(n))).await.err(), "calls itself"),
        (x.map(gpu!(|n: u32| wrapper.at + u64::from(n))).await.err(), "no `Deref`"),
        (x.map(gpu!(|n: u32| place_of(&wrapper) + u64::from(n))).await.err(), "no `Deref`"),
        (x.reduce(gpu!(|a: u32, b: u32| a + b + x[0])).await.err(), "captures the source `x`"),
    ] {
        let tells = |cause: &str| cause.contains(words) && cause.contains("closures.rs:");
        ensure!(
            matches!(&outcome, Some(Error::InvalidArgument { cause, .. }) if tells(cause)),
            "{words}: {outcome:?}"
        );
    }
    ensure_error!(x.map(gpu!(|n: u32| f64::from(n) * 0.1)).await, Error::F64Unsupported);
    let foreign = bench.cramped.upload(&[1u32])?;
    ensure_error!(x.map(gpu!(|n: u32| n + foreign[0])).await, Error::WrongDevice);
    if let Ok(large) = usize::try_from(1u64 << 32) {
        ensure_error!(
            x.map(gpu!(|n: u32| (n as usize) < large)).await,
            Error::LimitExceeded { .. }
        );
        ensure_error!(x.map(gpu!(|n: u32| (n as usize) < usize::MAX)).await, Error::InvalidArgument { cause, .. } if cause.contains("32 bits"));
    }
    Ok(())
}

async fn share_their_arithmetic_with_strings(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    let host = iota(300, |n| {
        (
            (i64::from(scrambled(n) as i32) << (n % 33)) + 1,
            i64::from(scrambled(n + 7) as i32) >> (n % 31) | 1,
        )
    });
    let body = "let mixed = wycl_i64_add(wycl_i64_div(x._0, x._1), wycl_i64_shl(wycl_i64_rem(x._0, x._1), 5u));
        return Value(mixed, wycl_f64_less(wycl_f64_from_i64(x._0), wycl_f64_from_f32(1e12)), wycl_i8_wrap(x._0.hi) / 2);";
    let expected = host.iter().map(|&(a, b)| {
        (a / b + ((a % b) << 5), (a as f64) < f64::from(1e12f32), i32::from((a >> 32) as i8) / 2)
    });
    ensure_same(
        &queue.upload(&host)?.map::<(i64, bool, i32)>(body).await?,
        &Vec::from_iter(expected),
        "a map",
    )?;

    let product = Custom::<u64>::binary("wycl_u64_rem(wycl_u64_mul(a, b), wycl_u64(1000003u, 0u))");
    ensure_eq!(
        queue.upload(&[999_999u64, 123_456, 77])?.reduce(product).await?,
        999_999 * 123_456 * 77 % 1_000_003
    );
    let out = queue.upload(&[1u64 << 50])?;
    queue.submit(|h| {
        h.read_write("out", &out);
        h.single_task("out_store(0u, wycl_u64_shr(out_load(0u), 40u));")
    })?;
    ensure_eq!(out.download().await?, [1024]);
    Ok(())
}
