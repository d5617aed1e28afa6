//! Command groups and reduction variables.

use wycl::prelude::*;
use wycl::{Error, Extremum, Handler, Launch};

use super::iota;
use super::operators::location;
use crate::harness::{Bench, Checked};

cases!(
    each_item_runs_once,
    constants_and_lengths_compile_nothing,
    tables_in_constants,
    narrow_stores_do_not_race,
    barriers_and_local_memory,
    reduction_variables,
    bad_command_groups,
);

async fn each_item_runs_once(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        for range in [[1, 1, 1], [2039, 1, 1], [7, 290, 1], [3, 5, 131], [5, 0, 2]] {
            let len = range.iter().product::<u64>();
            let visits = queue.zeros::<u32>(len + 1)?;
            queue.submit(|h| {
                h.read_write("visits", &visits);
                h.constant("size", range.map(|len| len as u32));
                h.parallel_for(
                    range,
                    "let n = (id.z * size.y + id.y) * size.x + id.x; visits[n] += n + 1u;",
                )
            })?;
            ensure!(
                visits.download().await? == iota(len as u32 + 1, |n| (n + 1) % (len as u32 + 1)),
                "the range {range:?} is wrong"
            );
        }
    }
    Ok(())
}

async fn tables_in_constants(bench: &Bench) -> Checked {
    let words: [u32; 256] = std::array::from_fn(|n| super::scrambled(n as u32));
    let pairs: [[u8; 3]; 50] = std::array::from_fn(|n| [n as u8, 255 - n as u8, 7]);
    let out = bench.native.zeros::<u32>(256)?;
    let mut plan = bench.native.prepare(|h| {
        h.write("out", &out);
        h.constant("before", 3u8);
        h.constant("pairs", pairs);
        h.constant("words", [0u32; 256]);
        h.constant("whole", [5u32; 20]);
        let body = "let copy = whole; out[id.x] = words[pairs[i32(id.x) % 50][1]] ^ (words[id.x] + before + copy[19]);";
        h.parallel_for([256], body)
    })?;
    plan.set_constant("words", words)?;
    plan.run()?;
    let expected = iota(256, |n| words[255 - n as usize % 50] ^ words[n as usize].wrapping_add(8));
    ensure_eq!(out.download().await?, expected);
    Ok(())
}

async fn constants_and_lengths_compile_nothing(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let mut compiled = None;
    for (len, scale) in [(5, 2.0f32), (3000, -1.5), (0, 1.0)] {
        let (x, y) = (
            queue.upload(&iota(len + 1, |n| n as f32))?,
            queue.upload(&vec![1.0f32; len as usize])?,
        );
        let shifted = x.slice(1..)?;
        queue.submit(|h| {
            h.read("x", &shifted);
            h.read_write("y", &y);
            h.constant("a", scale);
            h.functions("fn scaled(by: f32, n: u32) -> f32 { return by * x_load(n); }");
            h.parallel_for([y.len()], "y[id.x] += scaled(a, id.x) + f32(x_len());")
        })?;
        ensure_eq!(y.download().await?, iota(len, |n| 1.0 + scale * (n + 1) as f32 + len as f32));
        ensure_eq!(
            *compiled.get_or_insert(queue.usage().pipelines_compiled),
            queue.usage().pipelines_compiled
        );
    }
    Ok(())
}

async fn narrow_stores_do_not_race(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (bytes, triples) = (queue.upload(&[0xaau8; 50_003])?, queue.zeros::<[i16; 3]>(50_000)?);
    let middle = bytes.slice(1..50_001)?;
    queue.submit(|h| {
        h.write("bytes", &middle);
        h.write("triples", &triples);
        h.parallel_for(
            [50_002],
            "bytes_store(id.x, id.x); triples_store(id.x, vec3(-1, i32(id.x), 2));",
        )
    })?;
    ensure!(
        bytes.download().await?
            == iota(50_003, |n| if (1..50_001).contains(&n) { (n - 1) as u8 } else { 0xaa }),
        "bytes differ"
    );
    ensure!(triples.download().await? == iota(50_000, |n| [-1, n as i16, 2]), "triples differ");
    Ok(())
}

async fn barriers_and_local_memory(bench: &Bench) -> Checked {
    for (queue, local) in [(&bench.native, [8, 3]), (&bench.cramped, [2, 2])] {
        let x = queue.upload(&iota(24 * 30, |n| n))?;
        queue.submit(|h| {
            h.read_write("x", &x);
            h.local::<u32>("tile", local[0] * local[1]);
            let body = "let n = id.y * group_range.x * local_range.x + group_id.x * local_range.x + local_id.x;
                tile[local_linear_id] = x[n];
                workgroupBarrier();
                x[n] = tile_load(tile_len() - 1u - local_linear_id);";
            h.parallel_for_nd_range([24, 30], local, body)
        })?;
        let mirrored = |at: u32, size: u32| at / size * size + size - 1 - at % size;
        ensure_eq!(
            x.download().await?,
            iota(24 * 30, |n| mirrored(n / 24, local[1]) * 24 + mirrored(n % 24, local[0]))
        );
    }
    Ok(())
}

async fn reduction_variables(bench: &Bench) -> Checked {
    for (queue, len) in [
        (&bench.native, 100_001),
        (&bench.portable, 40_000),
        (&bench.cramped, 20_000),
        (&bench.native, 0),
    ] {
        let (sum, argmax) = (queue.zeros::<u64>(1)?, queue.zeros(1)?);
        let body = "if id.x % 3u == 0u { return; } total_combine(id.x); total_combine(1u); peak_combine(i32(id.x % 9973u));";
        let declare = |h: &mut Handler| {
            h.reduction::<u32, _>("total", &sum, Sum.init(10));
            h.reduction::<i32, _>("peak", &argmax, ArgMax.last().init(Extremum::new(-1, None)));
        };
        let counted = || (0..len).filter(|n| n % 3 != 0);
        let peak = counted().max_by_key(|n| n % 9973);
        let expected = (
            vec![10 + counted().map(|n| n + 1).sum::<u64>()],
            vec![Extremum::new(peak.map_or(-1, |n| (n % 9973) as i32), peak)],
        );
        for is_nd_range in
            [false, true].into_iter().filter(|is_nd_range| !is_nd_range || len == 40_000)
        {
            queue.submit(|h| {
                declare(h);
                if is_nd_range {
                    h.parallel_for_nd_range([len], [50], body)
                } else {
                    h.parallel_for([len], body)
                }
            })?;
            ensure_eq!((sum.download().await?, argmax.download().await?), expected);
        }
    }
    Ok(())
}

async fn bad_command_groups(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    let (x, bytes) = (queue.upload(&[1u32; 8])?, queue.zeros::<u8>(8)?);
    let attempt = async |build: &dyn Fn(&mut Handler) -> Launch| queue.submit(build)?.await;
    let declaring = async |declare: &dyn Fn(&mut Handler)| {
        attempt(&|h| {
            h.write("x", &x);
            declare(h);
            h.parallel_for_nd_range([8], [8], "x[id.x] = 0u;")
        })
        .await
    };
    for name in ["x", "x_len", "id", "loop", "wycl_x", "two words", "", "f32"] {
        ensure_error!(declaring(&|h| h.constant(name, 1u32)).await, Error::InvalidName { .. });
    }
    let (first, tail, foreign) = (x.slice(..1)?, x.slice(4..)?, bench.cramped.zeros::<u32>(3000)?);
    ensure_error!(declaring(&|h| h.read("y", &tail)).await, Error::Aliased { .. });
    ensure_error!(declaring(&|h| h.read("y", &foreign)).await, Error::WrongDevice);
    ensure_error!(
        declaring(&|h| (0..8).for_each(|n| h.read(&format!("y{n}"), &bytes))).await,
        Error::LimitExceeded { requested: 9, limit: 8, .. }
    );
    ensure_error!(
        declaring(&|h| h.local::<f32>("tile", 4097)).await,
        Error::LimitExceeded { limit: 16384, .. }
    );
    ensure_error!(
        declaring(&|h| h.reduction::<u32, _>("last", &first, Custom::binary("b").identity("0u")))
            .await,
        Error::InvalidOperator { .. }
    );
    ensure_error!(
        attempt(&|h| h.parallel_for_nd_range([512], [512], "")).await,
        Error::LimitExceeded { requested: 512, limit: 256, .. }
    );
    ensure_error!(
        attempt(&|h| h.parallel_for_nd_range([10], [4], "")).await,
        Error::InvalidRange { .. }
    );
    ensure_error!(attempt(&|h| h.parallel_for([1 << 32], "")).await, Error::LimitExceeded { .. });
    let too_large = bench.cramped.submit(|h| {
        h.read("y", &foreign);
        h.single_task("")
    });
    ensure_error!(too_large, Error::LimitExceeded { requested: 12_000, .. });

    let indexed = attempt(&|h| {
        h.read("y", &tail);
        h.single_task("let first = y[0];")
    })
    .await;
    ensure_error!(indexed, Error::Shader { message, .. } if message.contains("y_load(i)"));
    let at = location(attempt(&|h| h.single_task("let a = 1;\n\tlet b = a + c;")).await)?;
    ensure_eq!((&*at.label, at.line, at.column), ("kernel", 2, 14));
    ensure_eq!(x.download().await?, [1; 8]);
    Ok(())
}
