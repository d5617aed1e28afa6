//! Picks each sequence's most likely next token from a batch of logits, with its probability.

use wycl::prelude::*;

const BATCH: u64 = 4;
const VOCABULARY: u64 = 50_257;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let favourite = |sequence: u64| 1000 * sequence + 7;
    let logit =
        |n: u64| if n % VOCABULARY == favourite(n / VOCABULARY) { 12.0 } else { (n as f32).sin() };
    let logits = queue.upload(&(0..BATCH * VOCABULARY).map(logit).collect::<Vec<f32>>())?;

    let choices = logits.view([BATCH, VOCABULARY])?.reduce((ArgMax, LogSumExp)).axes([1]).wait()?;
    for (sequence, (best, normaliser)) in (0..).zip(choices.into_vec()) {
        println!(
            "sequence {sequence}: token {:?}, probability {:.3}",
            best.index(),
            (best.value() - normaliser).exp()
        );
        assert_eq!(best.index(), Some(favourite(sequence)));
    }
    Ok(())
}
