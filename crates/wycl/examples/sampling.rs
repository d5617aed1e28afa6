//! Picks a language model's next token for each row of a batch of f16 logits, by top-k and then top-p sampling. Only the
//! tokens are read back.

use wycl::prelude::*;
use wycl::{Random, Taking};

const BATCH: u64 = 8;
const VOCABULARY: u64 = 50_257;
const TOP_K: u64 = 40;
const TOP_P: f32 = 0.9;
const TEMPERATURE: f32 = 0.8;

pub(crate) fn next_tokens(logits: &View<f16>, random: Random) -> Taking<u32> {
    let (best, tokens) = logits.top(TOP_K).axis(-1).indices::<u32>().split();
    let weigh = gpu!(|(x, peak): (f16, f16)| ((x.to_f32() - peak.to_f32()) / TEMPERATURE).exp());
    let weights = best.zip(best.slice(1, ..1)).map(weigh);
    // The nucleus ends with the first token that brings the running weight to TOP_P of the total.
    let sums = (weights.scan(Sum).axis(-1).exclusive(), weights.reduce(Sum).axis(-1).keepdims());
    let in_nucleus = sums.map(gpu!(|(before, total): (f32, f32)| before < TOP_P * total));
    tokens.take_along(weights.sample(random).mask(in_nucleus), -1)
}

fn main() -> wycl::Result<()> {
    let mut row: Vec<_> =
        (0..VOCABULARY).map(|token| f16::from_f32((token as f32).sin())).collect();
    // At this temperature they have about 60%, 32% and 5% of the weight, so the third is outside the nucleus.
    for (token, logit) in [(9_707, 8.0), (42, 7.5), (50_256, 6.0)] {
        row[token] = f16::from_f32(logit);
    }
    let logits =
        Queue::new().wait()?.upload(&row.repeat(BATCH as usize))?.view([BATCH, VOCABULARY])?;
    let mut picked = Vec::new();
    for step in 0..12 {
        picked.extend_from_slice(&next_tokens(&logits, Random::new(1).stream(step)).wait()?);
    }
    let counts = [9_707, 42].map(|token| picked.iter().filter(|&&own| own == token).count());
    assert!(counts[0] + counts[1] == picked.len() && (48..78).contains(&counts[0]), "{picked:?}");
    println!("the two likeliest tokens were picked {counts:?} times");
    Ok(())
}
