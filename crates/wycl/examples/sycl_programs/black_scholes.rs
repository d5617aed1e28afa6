//! The prices of European options, by the formula of Black and Scholes.

use wycl::prelude::*;

use crate::{assert_near, drawn};

#[derive(Clone, Copy, Element)]
struct Contract {
    spot: f32,
    strike: f32,
    years: f32,
}

#[wycl::device]
#[derive(Clone, Copy)]
struct Market {
    rate: f32,
    volatility: f32,
}

/// The normal distribution's share below `x`, by a polynomial for its tail.
#[wycl::device]
fn share_below(x: f32) -> f32 {
    const TERMS: [f32; 5] = [1.330_274_4, -1.821_256, 1.781_477_9, -0.356_563_78, 0.319_381_53];
    let t = 1.0 / (1.0 + 0.231_641_9 * x.abs());
    let density = (-0.5 * x * x).exp() / std::f32::consts::TAU.sqrt();
    let tail = density * TERMS.iter().fold(0.0, |sum, term| (sum + term) * t);
    if x > 0.0 { 1.0 - tail } else { tail }
}

/// Those of the call and of the put.
#[wycl::device]
fn prices(
    Contract { spot, strike, years }: Contract,
    Market { rate, volatility }: Market,
) -> (f32, f32) {
    let spread = volatility * years.sqrt();
    let d1 = ((spot / strike).ln() + rate * years) / spread + 0.5 * spread;
    let (n1, n2) = (share_below(d1), share_below(d1 - spread));
    let discounted = strike * (-rate * years).exp();
    (spot * n1 - discounted * n2, discounted * (1.0 - n2) - spot * (1.0 - n1))
}

pub(crate) fn run(queue: &Queue) -> wycl::Result<()> {
    let contract = |&[a, b, c]: &[f32; 3]| Contract {
        spot: 5.0 + 25.0 * a,
        strike: 1.0 + 99.0 * b,
        years: 0.25 + 9.75 * c,
    };
    let host = Vec::from_iter(drawn(8, 3 * 1000).as_chunks().0.iter().map(contract));
    let (contracts, market) = (queue.upload(&host)?, Market { rate: 0.02, volatility: 0.3 });
    let (calls, puts) =
        (queue.zeros::<f32>(contracts.len())?, queue.zeros::<f32>(contracts.len())?);

    queue.submit(|h| {
        let (contracts, mut calls, mut puts) =
            (h.reader(&contracts), h.writer(&calls), h.writer(&puts));
        h.parallel_for(
            [contracts.len()],
            gpu!(|i: usize| (calls[i], puts[i]) = prices(contracts[i], market)),
        )
    })?;

    let (calls, puts) = (calls.download().wait()?, puts.download().wait()?);
    for (n, &contract) in host.iter().enumerate() {
        let (call, put) = prices(contract, market);
        assert_near(calls[n], call, 1e-4);
        assert_near(puts[n], put, 1e-4);
    }
    println!("the first option's call costs {:.3}, and its put {:.3}", calls[0], puts[0]);
    Ok(())
}
