//! Prices a European call option by Monte Carlo. The random numbers are drawn inside the reduction, so nothing is stored.

use wycl::Random;
use wycl::prelude::*;

const PATHS: u64 = 1 << 21;
/// By the formula of Black and Scholes.
const EXACT_PRICE: f32 = 10.4506;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let (spot, strike, rate, volatility, years) = (100.0f32, 100.0f32, 0.05f32, 0.2f32, 1.0f32);

    let payoffs = Random::new(2026).normal(&queue, [PATHS]).map(gpu!(|shock: f32| {
        let drift = (rate - volatility * volatility / 2.0) * years;
        let last = spot * (drift + volatility * years.sqrt() * shock).exp();
        (last - strike).max(0.0) * (-rate * years).exp()
    }));
    let (price, deviation) = payoffs.reduce((Mean, StandardDeviation::default())).wait()?;

    let error = deviation / (PATHS as f32).sqrt();
    assert!((price - EXACT_PRICE).abs() < 4.0 * error);
    println!("the price is {price:.3} ± {error:.3}");
    Ok(())
}
