//! Finds the spikes in a series of readings with gaps, by its rolling mean, deviation and maximum.

use wycl::prelude::*;

const WINDOW: u64 = 500;
const SPIKES: [u64; 2] = [12_345, 70_000];

fn main() -> wycl::Result<()> {
    let mut host: Vec<_> =
        (0..100_000).map(|n| (n as f32 / 9000.0).sin() * 5.0 + (n as f32).sin()).collect();
    host.iter_mut().step_by(37).for_each(|reading| *reading = f32::NAN);
    SPIKES.iter().for_each(|&at| host[at as usize] += 8.0);
    let readings = Queue::new().wait()?.upload(&host)?;

    // Each reading gets the window that it ends, as in pandas' `rolling(500, min_periods=1)`.
    let statistics = readings.reduce((Mean, StandardDeviation::default(), Max)).skip_nan();
    let (means, deviations, peaks) = statistics.window(WINDOW).padding_before(WINDOW - 1).unzip();
    let is_spike = gpu!(|(x, mean, deviation): (f32, f32, f32)| x > mean + 5.0 * deviation);
    let spikes = (&readings, means, deviations).select(is_spike).indices::<u64>();
    let (spikes, peaks) = (spikes, peaks).together().wait()?;

    assert_eq!(*spikes, SPIKES);
    for (last, window) in host.windows(WINDOW as usize).enumerate().step_by(101) {
        assert_eq!(
            peaks[last + WINDOW as usize - 1],
            window.iter().copied().fold(f32::MIN, f32::max)
        );
    }
    println!("there are spikes at {:?}", &*spikes);
    Ok(())
}
