//! What some drivers get wrong: on the adapter as it is, and with the workaround forced on.

use wycl::prelude::*;

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases!(subnormal_halves_count, shifted_products_divide, stores_to_workgroup_atomics_replace);

/// The adapter's own queue, and off the web one under these `words`.
#[cfg_attr(target_family = "wasm", allow(unused_variables))]
async fn plain_and(bench: &Bench, words: &[&str]) -> Checked<Vec<Queue>> {
    cfg_select! {
        target_family = "wasm" => Ok(vec![bench.native.clone()]),
        _ => Ok(vec![bench.native.clone(), bench.as_if(words)?]),
    }
}

async fn subnormal_halves_count(bench: &Bench) -> Checked {
    let all = iota(1 << 16, |bits| f16::from_bits(bits as u16));
    let small = iota(1000, |n| f16::from_bits((n * 7 % 1000) as u16));
    for queue in plain_and(bench, &["flushed-halves", "exact-halves"]).await? {
        let widened = queue.upload(&all)?.map::<f32>("x").await?;
        let bits = |x: f32| (!x.is_nan()).then_some(x.to_bits());
        let found: Vec<_> = widened.iter().copied().map(bits).collect();
        ensure_same(&found, &all.iter().map(|x| bits(x.to_f32())).collect::<Vec<_>>(), "as f32")?;

        let x = queue.upload(&small)?;
        let (peak, any) = x.reduce((ArgMax, Any)).await?;
        ensure_eq!((peak.index(), any), (Some(857), true));
        let quarters = Bins::even(4, 0.0..=1000.0 * f64::from(f16::from_bits(1)));
        ensure_eq!(*x.histogram(quarters).await?, [250; 4]);
    }
    // Without the workaround, the emulated fault does show.
    #[cfg(not(target_family = "wasm"))]
    {
        use wycl_runtime::internal::{Runtime, Workaround};

        let faulty = bench.as_if(&["flushed-halves"])?;
        let widened = faulty.upload(&small)?.map::<f32>("x").await?;
        ensure_eq!(widened[1] > 0.0, faulty.needs(Workaround::ExactHalves));
    }
    Ok(())
}

async fn shifted_products_divide(bench: &Bench) -> Checked {
    let host = iota(500, scrambled);
    let body = "var h = (x * 40503u) >> 16u; let rest = h % 3u; h /= 5u + rest; var pair = vec2(h, x); pair %= vec2(7u, 11u);
        return vec4(rest, ((x * x) >> 16u) / 3, pair.x + 16u * pair.y, u32(i32(x) % 7));";
    let on_host = |&x: &u32| {
        let h = x.wrapping_mul(40503) >> 16;
        [
            h % 3,
            (x.wrapping_mul(x) >> 16) / 3,
            h / (5 + h % 3) % 7 + 16 * (x % 11),
            (x as i32 % 7) as u32,
        ]
    };
    for queue in plain_and(bench, &["hidden-dividends"]).await? {
        let found = queue.upload(&host)?.map::<[u32; 4]>(body).await?;
        ensure_same(&found, &host.iter().map(on_host).collect::<Vec<_>>(), "the quotients")?;
    }
    Ok(())
}

/// Each workgroup of a histogram clears its cells by such stores.
async fn stores_to_workgroup_atomics_replace(bench: &Bench) -> Checked {
    let (host, mut expected) = (iota(40_000, |n| scrambled(n) >> 26), [0; 64]);
    host.iter().for_each(|&x| expected[x as usize] += 1);
    for queue in plain_and(bench, &["exchanged-stores", "no-indirect", "short-bindings"]).await? {
        ensure_eq!(*queue.upload(&host)?.histogram(Bins::even(64, 0.0..=64.0)).await?, expected);
    }
    Ok(())
}
