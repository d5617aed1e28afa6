//! Picks a language model's next token from f16 logits, by top-k and then top-p sampling. Only the token is read back.

use wycl::prelude::*;

const VOCABULARY: u32 = 151_936;
const TOP_K: u64 = 40;
const TOP_P: f32 = 0.9;
const TEMPERATURE: f32 = 0.8;

/// The token for a `chance` from 0 up to 1.
fn sample(logits: &Buffer<f16>, chance: f32) -> wycl::Result<u32> {
    let (best, tokens) = logits.top(TOP_K).indices::<u32>().split();
    let weigh =
        gpu!(|(logit, peak): (f16, f16)| ((logit.to_f32() - peak.to_f32()) / TEMPERATURE).exp());
    let running = best.zip(best.slice(0, ..1)).map(weigh).scan(Sum);

    // The nucleus ends with the first token that brings the running weight to TOP_P of the total.
    let token = running.reduce(Max).map(gpu!(|total: f32| {
        let nucleus = running[running.partition_point(|&weight| weight < TOP_P * total)];
        tokens[running.partition_point(|&weight| weight <= chance * nucleus)]
    }));
    Ok(token.wait()?[0])
}

fn main() -> wycl::Result<()> {
    let mut logits: Vec<_> =
        (0..VOCABULARY).map(|token| f16::from_f32((token as f32).sin())).collect();
    // At this temperature they have about 60%, 32% and 5% of the weight, so the third is outside the nucleus.
    for (token, logit) in [(9_707, 8.0), (42, 7.5), (151_643, 6.0)] {
        logits[token] = f16::from_f32(logit);
    }
    let logits = Queue::new().wait()?.upload(&logits)?;
    let picked = [0.0, 0.6, 0.7, 0.999]
        .into_iter()
        .map(|chance| sample(&logits, chance))
        .collect::<wycl::Result<Vec<_>>>()?;
    assert_eq!(picked, [9_707, 9_707, 42, 42]);
    println!("picked {picked:?}");
    Ok(())
}
