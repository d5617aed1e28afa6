//! Windows, against a serial fold of each.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{DeviceKind, Error, unravel_index};

use super::{COMPOSE, compose, iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};

cases!(
    fold_in_order,
    span_many_tiles,
    give_indices_and_medians,
    forget_what_has_left,
    deviations_keep_their_digits_at_any_scale,
    follow_a_length_on_the_device,
    of_streams_cross_blocks,
    that_do_not_fit_are_refused;
    slow: with_the_kernels_of_a_gpu
);

#[derive(Clone, Copy, Debug)]
struct Along {
    axis: usize,
    len: u64,
    step: u64,
    before: u64,
    after: u64,
}

#[derive(Debug)]
struct Trial {
    shape: Vec<u64>,
    slides: Vec<Along>,
    is_masked: bool,
    /// An axis, and its length on the device.
    limit: Option<(usize, u64)>,
}

/// Gives `$call` the windows of `$trial`.
macro_rules! slid {
    ($call:expr, $trial:expr) => {{
        let list = |entry: fn(&Along) -> u64| Vec::from_iter($trial.slides.iter().map(entry));
        $call
            .window(&list(|own| own.len)[..])
            .axes(Vec::from_iter($trial.slides.iter().map(|own| own.axis as i32)))
            .step(&list(|own| own.step)[..])
            .padding_before(&list(|own| own.before)[..])
            .padding_after(&list(|own| own.after)[..])
    }};
}

fn is_kept(place: usize) -> bool {
    scrambled(place as u32) >> 29 > 1
}

impl Trial {
    fn draw(seed: u64, longest: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let rank = rng.usize(1..=3);
        let shape = Vec::from_iter((0..rank).map(|_| rng.u64(1..=[longest, 45, 12][rank - 1])));
        let mut axes = Vec::from_iter(0..rank);
        rng.shuffle(&mut axes);
        axes.truncate(rng.usize(1..=rank));
        let is_padded = rng.bool();
        let along = |axis: usize| {
            let [before, after] = [(); 2].map(|()| if is_padded { rng.u64(..9) } else { 0 });
            let len = rng.u64(1..=(before + shape[axis] + after).min(70));
            Along { axis, len, step: [1, 1, 1, 2, 3, 80][rng.usize(..6)], before, after }
        };
        let slides = Vec::from_iter(axes.into_iter().map(along));
        Self { shape, slides, is_masked: rng.u8(..3) == 0, limit: None }
    }

    fn count(&self) -> u32 {
        self.shape.iter().product::<u64>() as u32
    }

    /// The results' shape, and each window's elements in order: their places, and their indices.
    fn windows(&self) -> (Vec<u64>, Vec<Vec<(usize, u64)>>) {
        let mut live = self.shape.clone();
        self.limit.iter().for_each(|&(axis, len)| live[axis] = len);
        let (mut outer, mut inner) = (live.clone(), vec![1; live.len()]);
        for &Along { axis, len, step, before, after } in &self.slides {
            let fits = |start: &u64| start + len <= before + live[axis] + after;
            (outer[axis], inner[axis]) =
                ((0..).step_by(step as usize).take_while(fits).count() as u64, len);
        }
        let all = |shape: &[u64]| {
            Vec::from_iter((0..shape.iter().product()).flat_map(|n| unravel_index(n, shape)))
        };
        let element = |window: &[u64], within: &[u64]| {
            let (mut place, mut index) = (0, 0);
            for (axis, &len) in self.shape.iter().enumerate() {
                let mut at = window[axis];
                if let Some(slide) = self.slides.iter().find(|slide| slide.axis == axis) {
                    at = (at * slide.step + within[axis])
                        .checked_sub(slide.before)
                        .filter(|&at| at < live[axis])?;
                    index = index * len + at;
                }
                place = place * len + at;
            }
            (!self.is_masked || is_kept(place as usize)).then_some((place as usize, index))
        };
        let offsets = all(&inner);
        let windows = all(&outer)
            .into_iter()
            .map(|own| offsets.iter().filter_map(|at| element(&own, at)).collect());
        let windows = windows.collect();
        (outer, windows)
    }

    fn source<T: Element>(&self, queue: &Queue, host: &[T]) -> wycl::Result<Expression<T>> {
        let view = queue.upload(host)?.view(&self.shape)?;
        let Some((axis, len)) = self.limit else { return Ok(view.to_expression()) };
        Ok(view.first_along(axis as i32, &queue.upload(&[len as u32])?)?.to_expression())
    }

    fn keeps(&self) -> Vec<bool> {
        iota(self.count(), |n| is_kept(n as usize))
    }

    fn affine_maps(&self) -> (Vec<[u32; 2]>, Vec<[u32; 2]>) {
        let host = iota(self.count(), |n| [scrambled(n) | 1, n]);
        let fold = |window: Vec<(usize, u64)>| {
            window.iter().map(|(place, _)| &host[*place]).fold([1, 0], compose)
        };
        let folds = self.windows().1.into_iter().map(fold).collect();
        (host, folds)
    }

    async fn check_order(&self, queue: &Queue) -> Checked {
        let (host, expected) = self.affine_maps();
        let mut call = slid!(self.source(queue, &host)?.reduce(composing()), self);
        if self.is_masked {
            call = call.mask(queue.upload(&self.keeps())?.view(&self.shape)?);
        }
        let found = call.await?;
        ensure_eq!(found.shape(), self.windows().0);
        ensure_same(&found, &expected, &format!("{self:?}"))
    }

    async fn check_indices_and_medians(&self, queue: &Queue) -> Checked {
        let (host, context) =
            (iota(self.count(), |n| (scrambled(n) >> 27) as u8), &format!("{self:?}"));
        let (x, windows) = (self.source(queue, &host)?, self.windows().1);
        let (mut peaks, mut medians) =
            (slid!(x.reduce(ArgMax.index_only().as_u32()), self), slid!(x.median(), self));
        if self.is_masked {
            let keeps = queue.upload(&self.keeps())?.view(&self.shape)?;
            (peaks, medians) = (peaks.mask(&keeps), medians.mask(&keeps));
        }
        let peak = |window: &Vec<(usize, u64)>| {
            window
                .iter()
                .rev()
                .max_by_key(|(place, _)| host[*place])
                .map_or(u32::MAX, |(_, index)| *index as u32)
        };
        ensure_same(&peaks.await?, &Vec::from_iter(windows.iter().map(peak)), context)?;
        let median = |window: &Vec<(usize, u64)>| {
            let mut own = Vec::from_iter(window.iter().map(|(place, _)| f64::from(host[*place])));
            own.sort_by(f64::total_cmp);
            Some((own.get(own.len() / 2)? + own[(own.len() - 1) / 2]) / 2.0)
        };
        let found = Vec::from_iter(medians.await?.iter().map(|&x| (!x.is_nan()).then_some(x)));
        ensure_same(&found, &Vec::from_iter(windows.iter().map(median)), context)
    }

    fn limited(mut self, seed: u64) -> Self {
        let rng = &mut Rng::with_seed(!seed);
        let axis = rng.usize(..self.shape.len());
        self.limit = Some((axis, rng.u64(..=self.shape[axis])));
        self
    }
}

fn composing() -> Custom<[u32; 2]> {
    Custom::binary(COMPOSE).identity("vec2(1u, 0u)")
}

async fn fold_in_order(bench: &Bench) -> Checked {
    for seed in 0..14 {
        Trial::draw(seed, 300).check_order(&bench.native).await?;
    }
    // Padding leaves each window an element, so the operator needs no identity.
    let x = bench.native.upload(&iota(40, |n| n))?;
    let firsts = x.reduce(gpu!(|a: u32, _b: u32| a)).window(20).padding_before(19);
    ensure_eq!(*firsts.clone().await?, iota(40, |n| n.saturating_sub(19)));
    let endless = x
        .reduce(gpu!(|a: u32, _b: u32| a))
        .window(u64::from(u32::MAX))
        .padding_before(u64::from(u32::MAX) - 1);
    ensure_eq!(*endless.await?, [0; 40]);
    ensure_error!(firsts.padding_before(20).await, Error::InvalidOperator { .. });
    Ok(())
}

/// Windows that are too long for a tile, along rows and along columns.
async fn check_long(queue: &Queue, scale: u64) -> Checked {
    let along = |axis, len, step, before| Along { axis, len, step, before, after: 2 * before };
    for (shape, slide, limit) in [
        (vec![2, 900 * scale], along(1, 333 * scale, 1, 0), None),
        (vec![3, 700 * scale], along(1, 500 * scale, 7, 90 * scale), Some((1, 610 * scale))),
        (vec![3, 700, 5], along(1, 401, 1, 0), Some((0, 2))),
    ] {
        Trial { shape, slides: vec![slide], is_masked: false, limit }.check_order(queue).await?;
    }
    Ok(())
}

async fn span_many_tiles(bench: &Bench) -> Checked {
    check_long(&bench.native, if bench.native.device().kind() == DeviceKind::Cpu { 1 } else { 4 })
        .await
}

async fn give_indices_and_medians(bench: &Bench) -> Checked {
    for seed in 0..4 {
        Trial::draw(seed, 300).check_indices_and_medians(&bench.native).await?;
    }
    let slides = vec![Along { axis: 0, len: 128, step: 1, before: 0, after: 0 }];
    Trial { shape: vec![200], slides, is_masked: false, limit: None }
        .check_indices_and_medians(&bench.native)
        .await
}

async fn forget_what_has_left(bench: &Bench) -> Checked {
    let mut host = iota(400, |n| (scrambled(n) >> 24) as f32);
    (host[50], host[150], host[250]) = (1e30, f32::INFINITY, f32::NAN);
    let x = bench.portable.upload(&host)?;
    for len in [5, 64] {
        let found = x.reduce((Sum, Variance::default())).window(len as u64).await?;
        ensure_eq!(found.len(), 401 - len);
        for (window, &(sum, variance)) in host.windows(len).zip(found.iter()) {
            let expected: f32 = window.iter().sum();
            ensure!(sum == expected || (sum.is_nan() && expected.is_nan()), "{sum} for {expected}");
            let spread = window.iter().map(|x| (x - expected / len as f32).powi(2)).sum::<f32>()
                / len as f32;
            ensure!(
                !spread.is_finite() || (variance - spread).abs() <= 1e-4 * spread,
                "{variance} for {spread}"
            );
        }
    }
    let counts = x.reduce(Count).window(64).step(200).skip_nan();
    ensure_eq!(*counts.await?, [64, 63]);
    Ok(())
}

async fn deviations_keep_their_digits_at_any_scale(bench: &Bench) -> Checked {
    let stretches = [
        (0.0, 1.0),
        (1e6, 0.01),
        (0.0, 0.0),
        (0.0, 1e-30),
        (0.0, 1e-20),
        (-1e30, 1e25),
        (0.0, 1e9),
    ];
    let clean = iota(700, |n| {
        let (centre, unit) = stretches[n as usize / 100];
        centre + unit * (scrambled(n) >> 24) as f32
    });
    let mut spoilt = clean.clone();
    (spoilt[50], spoilt[150], spoilt[650]) = (1e30, f32::NEG_INFINITY, f32::NAN);
    let [x, y] = [bench.portable.upload(&clean)?, bench.portable.upload(&spoilt)?];
    for len in [6, 40] {
        let deviations =
            |of: &Buffer<f32>| of.reduce(StandardDeviation::default()).window(len as u64);
        let (usual, found) = (deviations(&x).await?, deviations(&y).await?);
        for (n, window) in spoilt.windows(len).enumerate() {
            let values = || window.iter().map(|&value| f64::from(value));
            let mean = values().sum::<f64>() / len as f64;
            let expected =
                (values().map(|value| (value - mean).powi(2)).sum::<f64>() / len as f64).sqrt();
            let is_near = (f64::from(found[n]) - expected).abs() <= 2e-6 * expected;
            ensure!(
                is_near || expected.is_nan() && found[n].is_nan(),
                "window {n}: {} for {expected}",
                found[n]
            );
            ensure!(
                *window != clean[n..n + len] || found[n] == usual[n],
                "window {n} remembers what has left"
            );
        }
    }
    Ok(())
}

async fn follow_a_length_on_the_device(bench: &Bench) -> Checked {
    for seed in 0..8 {
        Trial::draw(seed, 300).limited(seed).check_order(&bench.native).await?;
    }
    let x = bench.native.upload(&[3u32, 9, 4, 9, 5])?;
    ensure_eq!(*x.select("x < 9u").reduce(Max).window(2).await?, [4, 5]);
    ensure_eq!(x.select("x < 9u").reduce(Max).window(4).await?.len(), 0);
    let ends = x.select("x < 9u").quantiles([0.0, 1.0]).window(2).await?;
    ensure_eq!((ends.shape(), &*ends), (&[2, 2][..], &[3.0, 4.0, 4.0, 5.0][..]));
    Ok(())
}

async fn check_stream(queue: &Queue, trial: &Trial, has_shape: bool) -> Checked {
    let ((host, expected), keeps) = (trial.affine_maps(), trial.keeps());
    let (mut data, mut bools) =
        (Stream::from_chunks(queue, host.chunks(77)), Stream::from_chunks(queue, keeps.chunks(9)));
    if has_shape {
        (data, bools) = (data.with_shape(&trial.shape), bools.with_shape(&trial.shape));
    }
    let call = slid!(data.reduce(composing()), trial);
    let found = if trial.is_masked { call.mask(bools) } else { call }.await?;
    ensure_eq!(found.shape(), trial.windows().0);
    ensure_same(&found, &expected, &format!("{trial:?}"))
}

async fn of_streams_cross_blocks(bench: &Bench) -> Checked {
    let queue = &bench.streaming;
    let along =
        |axis, [len, step, before, after]: [u64; 4]| Along { axis, len, step, before, after };
    for (shape, slides, is_masked) in [
        (vec![300], vec![along(0, [5, 1, 0, 0])], false),
        (vec![300], vec![along(0, [5, 3, 7, 9])], true),
        (vec![301], vec![along(0, [2, 95, 1, 90])], true),
        (vec![2, 70, 3], vec![along(2, [2, 1, 0, 0]), along(1, [4, 2, 0, 0])], false),
        (vec![40, 6], vec![along(1, [5, 1, 0, 0])], false),
    ] {
        let trial = Trial { shape, slides, is_masked, limit: None };
        check_stream(queue, &trial, trial.shape.len() > 1).await?;
    }
    let rising = iota(300, |n| n);
    let peaks = Stream::from_slice(queue, &rising).reduce(ArgMax.index_only().as_u32()).window(5);
    ensure_eq!(*peaks.await?, rising[4..]);
    let short = Stream::from_chunks(queue, [[1u32; 4]]).reduce(Max).window(5);
    ensure_error!(short.await, Error::InvalidArgument { .. });
    Ok(())
}

async fn that_do_not_fit_are_refused(bench: &Bench) -> Checked {
    let x = bench.native.zeros::<f32>(6000)?;
    let sums = || x.reduce(Sum);
    for call in [
        sums().window(0),
        sums().window(2).step(0),
        sums().window(6001),
        sums().window(6003).padding(1),
        sums().window(2).step([1, 1]),
        sums().window([]),
        sums().window([2, 2]).axis(0),
        sums().segments_from_host(&[0u32, 9]).window(2),
        sums().keepdims().window(2),
    ] {
        ensure_error!(call.await, Error::InvalidArgument { .. });
    }
    ensure_error!(sums().window([2, 2]).await, Error::InvalidAxis { .. });
    ensure_error!(sums().window(2).padding(u64::MAX).await, Error::LimitExceeded { .. });
    ensure_error!(x.median().window(5000).await, Error::LimitExceeded { .. });
    ensure_eq!(sums().window(20).step(u64::MAX).await?.len(), 1);
    Ok(())
}

async fn with_the_kernels_of_a_gpu(bench: &Bench) -> Checked {
    check_long(bench.queue(Limits::Portable), 4).await?;
    check_long(bench.queue(Limits::Cramped), 1).await?;
    // One window spans several bindings.
    let slides = vec![Along { axis: 0, len: 9, step: 1, before: 0, after: 0 }];
    let wide = Trial { shape: vec![9, 950], slides, is_masked: false, limit: None };
    wide.check_indices_and_medians(&bench.cramped).await?;
    for seed in 100..140 {
        let queue = bench.queue([Limits::Portable, Limits::Cramped][seed as usize % 2]);
        let mut trial = Trial::draw(seed, 3000);
        check_stream(&bench.cramped, &trial, true).await?;
        if seed % 3 == 0 {
            trial = trial.limited(seed);
        }
        trial.check_order(queue).await?;
        if seed % 4 == 0 {
            trial.check_indices_and_medians(queue).await?;
        }
    }
    Ok(())
}
