//! The Rust that closures and device functions can have. Each closure is held to itself on the host.

#![allow(clippy::needless_range_loop, reason = "the forms of loops are what is tested")]

use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::{Add, AddAssign, Mul, Neg};

use wycl::prelude::*;
use wycl::{Closure, Number};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases! {
    variables_and_patterns,
    branches_and_matches,
    loops_and_labels,
    iterators,
    ends_of_iterators,
    options_and_enums,
    functions_and_references,
    generic_functions,
    methods_and_operators,
    constants_and_macros,
    conversions_keep_subnormals,
}

/// Maps `inputs` on the device and on the host.
pub(super) async fn agree_on<T: Element, U: Element + PartialEq + Debug>(
    bench: &Bench,
    inputs: &[T],
    closure: Closure<fn(T) -> U>,
) -> Checked {
    let expected = Vec::from_iter(
        inputs.iter().copied().map(closure.on_host().expect("it captures no source")),
    );
    ensure_same(
        &bench.portable.upload(inputs)?.map(&closure).await?,
        &expected,
        &format!("{closure:.80?}"),
    )
}

/// The same for numbers below 1,000.
pub(super) async fn agree<U: Element + PartialEq + Debug>(
    bench: &Bench,
    closure: Closure<fn(u32) -> U>,
) -> Checked {
    agree_on(bench, &iota(400, |n| if n < 40 { n } else { scrambled(n) % 1000 }), closure).await
}

#[wycl::device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Element)]
struct Span {
    low: i32,
    high: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Tagged(u8, [Span; 2]);

#[wycl::device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Side {
    Left = -2,
    Middle,
    Right = 7,
}

#[wycl::device]
#[derive(Clone, Copy)]
struct Hit {
    target: usize,
    side: Option<Side>,
}

async fn variables_and_patterns(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let x = x as i32 - 500;
            let (a, (mut b, _), [c, .., d]) = (x, (x * 2, 0.5f32), [x + 1, 0, 0, x + 2]);
            let Span { low, high: top } = Span { low: a, ..Span { low: 0, high: d } };
            // The left side is read before the right side changes it.
            let mut e = b + {
                b += c;
                b
            };
            (b, e) = (e, b - e);
            let later;
            if x > 0 {
                later = low
            } else {
                later = top
            }
            let mut tagged = Tagged(x as u8, [Span { low: b, high: e }; 2]);
            tagged.1[(x & 1) as usize].high += later;
            let Tagged(tag, _) = tagged;
            let second = &mut tagged.1[1];
            second.low ^= i32::from(tag);
            *second = Span { high: second.low, low: second.high };
            tagged
        }),
    )
    .await?;
    let tagged = iota(50, |n| {
        Tagged(
            n as u8,
            [Span { low: n as i32, high: -3 }, Span { low: 9, high: scrambled(n) as i32 }],
        )
    });
    agree_on(
        bench,
        &tagged,
        gpu!(|Tagged(tag, [first, second]): Tagged| (
            second,
            tag,
            first < second,
            first == Span::default()
        )),
    )
    .await
}

async fn branches_and_matches(bench: &Bench) -> Checked {
    const LIMIT: u32 = 900;
    agree(
        bench,
        gpu!(|x: u32| {
            let mut calls = 0;
            let is_odd = x % 2 == 1 && {
                calls += 1;
                x > 10
            } || {
                calls += 10;
                x == 4
            };
            let size = match x {
                0 | 1 => 0,
                small @ 2..10 if small != 5 => small,
                LIMIT.. => return (7, 7, 7, true),
                _ if is_odd => 1,
                _ => 2,
            };
            let pair = match (x % 3, x as i32 % 5 - 2, is_odd) {
                (0, -2, _) => 1,
                (_, ..=-1, true) => 2,
                (1 | 2, n, false) => 3 + n,
                _ => {
                    if x < 100 {
                        8
                    } else if x < 300 {
                        9
                    } else {
                        10
                    }
                }
            };
            (calls, size, pair, matches!(x % 8, 1 | 6 if x > 20))
        }),
    )
    .await
}

async fn loops_and_labels(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let (mut n, mut steps) = (x + 1, 0u16);
            while n != 1 && steps < 60 {
                n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
                steps += 1;
            }
            let mut root = 0;
            let root = loop {
                root += 1;
                if root * root > x {
                    break root - 1;
                }
            };
            let mut visits = 0;
            'rows: for row in 0..x % 6 {
                'columns: for column in 0..=row {
                    for depth in 0..3 {
                        if (row + column + x) % 5 == 0 {
                            continue 'rows;
                        }
                        if depth == 2 && column == 1 {
                            break 'columns;
                        }
                        if row * column == 12 {
                            break 'rows;
                        }
                        visits = visits * 3 % 1001 + depth;
                    }
                    visits += 5;
                }
                visits += 100;
            }
            let found = 'search: {
                for k in 2..9 {
                    if x % k == 0 {
                        break 'search k;
                    }
                }
                0
            };
            let mut edges = 0i64;
            for k in i64::MAX - 2..=i64::MAX {
                edges ^= k >> 1 ^ k;
            }
            for k in -128i8..(x as i8).min(-120) {
                edges = edges.wrapping_sub(i64::from(k));
            }
            for k in 250u8..=255 {
                if u32::from(k) == x {
                    return (0, 0, 0, 0, -1);
                }
            }
            (steps, root, visits, found, edges)
        }),
    )
    .await
}

async fn iterators(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let mut items: [u32; 6] = std::array::from_fn(|n| (x + 7) * (n as u32 + 3) % 23);
            for (n, item) in items.iter_mut().enumerate().skip(1).step_by(2) {
                *item += n as u32;
            }
            for item in &mut items[..2] {
                *item *= 2;
            }
            items.swap(0, x as usize % 6);
            let weigh = |all: u32, item: u32| (all * 7 + item) % 10_007;
            let backward = items.into_iter().rev().take(x as usize % 8).fold(1, weigh);
            let paired: u32 = items
                .iter()
                .zip(&items[1..])
                .map(|(a, b)| a * b)
                .filter(|product| product % 3 != 0)
                .sum();
            let odd = items.iter().filter(|&&item| item % 2 == 1).count() as u32;
            let first = items.iter().position(|&item| item > 15).map_or(9, |at| at as u32);
            let tests = [
                items.iter().any(|item| *item == 4),
                (0..6).all(|n| items[n] > 1),
                items[2..x as usize % 5 + 2].is_empty(),
            ];
            let ends =
                if let [first, .., last] = &items[..x as usize % 4] { first + last } else { 0 };
            let mut total = items.get(x as usize % 9).copied().unwrap_or(50)
                + items.last().unwrap()
                + items.first().unwrap();
            [1, 2].iter().copied().for_each(|n| total *= n + 1);
            items[4..].fill(ends);
            let factorial = (1..=u64::from(x % 20)).product::<u64>();
            (items.map(|item| item as u8), [backward, paired, odd, first, total], tests, factorial)
        }),
    )
    .await
}

async fn ends_of_iterators(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let items = [x % 7, x % 11, x % 5, x % 13];
            let least = items.iter().zip(0u32..4).map(|(&item, n)| (item, n)).min().unwrap();
            let most = items[..x as usize % 3].iter().max().map_or(99, |item| *item);
            let divisor = (2..x).find(|n| x % n == 0).or(false.then(|| x)).unwrap_or(0);
            (
                least,
                most,
                divisor,
                items.map(|item| item as f32).into_iter().fold(f32::MIN, f32::max),
            )
        }),
    )
    .await
}

#[wycl::device]
fn side_of(x: u32) -> Option<Side> {
    let below = x.checked_sub(10)?;
    Some([Side::Left, Side::Middle, Side::Right][below as usize % 3])
}

async fn options_and_enums(bench: &Bench) -> Checked {
    let (wanted, given) = (Side::Right, Hit { target: 3, side: Some(Side::Left) });
    agree(
        bench,
        gpu!(|x: u32| {
            let mut hit = Hit { target: x as usize, side: side_of(x) };
            hit.side = [x].map(side_of)[0].or(hit.side);
            let Some(side) = hit.side else { return (-1, 0, false) };
            let number = match side {
                Side::Left => 10,
                other => other as i32,
            };
            if let Some(side) = &mut hit.side
                && *side == wanted
                && x > 500
            {
                *side = Side::Middle;
            }
            let mut left = (x % 4 != 0).then_some(x % 9);
            let mut rounds = 0;
            while let Some(count) = left.take() {
                rounds += 1;
                left = count
                    .checked_sub(2)
                    .filter(|rest| *rest != 3)
                    .and_then(|rest| (rest < 6).then_some(rest));
            }
            let target = left
                .or(None)
                .map(|count| count as usize)
                .unwrap_or_else(|| hit.target + given.target);
            (
                number + rounds,
                target as u32,
                hit.side == given.side || hit.side.is_some_and(|own| own > Side::Middle),
            )
        }),
    )
    .await
}

mod helpers {
    #[wycl::device]
    pub(super) fn order(low: &mut u32, high: &mut u32) {
        if *low <= *high {
            return;
        }
        std::mem::swap(low, high);
    }

    #[wycl::device]
    pub(super) fn sort(items: &mut [u32]) {
        for end in (1..items.len()).rev() {
            for n in 0..end {
                let (mut low, mut high) = (items[n], items[n + 1]);
                order(&mut low, &mut high);
                (items[n], items[n + 1]) = (low, high);
            }
        }
    }

    #[wycl::device]
    pub(super) fn total(items: &[u32], &(scale, _): &(u32, bool)) -> u32 {
        scale * items.iter().sum::<u32>()
    }
}

/// A macro of the standard library has this name too.
#[wycl::device]
fn line(x: u32) -> u32 {
    2 * x + 1
}

async fn functions_and_references(bench: &Bench) -> Checked {
    use helpers::total as renamed;

    agree(bench, gpu!(|x: u32| wycl_oracle::from_another_crate(x) + line(x))).await?;
    agree(
        bench,
        gpu!(|x: u32| {
            let mut items = [x % 7, x % 11, x % 5, x % 13, x % 3];
            let mut pair = (x % 17, [x % 19, 4]);
            helpers::order(&mut pair.0, &mut pair.1[x as usize % 2]);
            let before = renamed(&items[1..3], &(2, true));
            helpers::sort(&mut items[x as usize % 2..]);
            let partly = items;
            helpers::sort(&mut items);
            (
                partly,
                items,
                pair,
                before + renamed(&items, &(3, false)),
                items.partition_point(|&item| item < 4) as u32,
            )
        }),
    )
    .await
}

#[wycl::device]
fn horner<T, const N: usize>(coefficients: [T; N], x: T) -> T
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    let mut sum = T::default();
    for n in 0..N {
        sum = sum * x + coefficients[n];
    }
    sum
}

#[wycl::device]
fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a >= b { a } else { b }
}

#[wycl::device]
fn repeated<const TIMES: u32, T: Ord + Copy + AddAssign>(mut a: T, most: T) -> T {
    for _ in 0..TIMES {
        a += a;
    }
    a.min(most)
}

fn scaled<T: Number>(factor: T) -> Closure<fn(T) -> T> {
    gpu!(|x: T| larger(horner([factor, x], x), factor))
}

async fn generic_functions(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let z = horner([Complex::new(1, 2), Complex::new(0, -1)], Complex::new(x as i32, 3));
            (
                horner([1, 2, 3], x),
                horner([0.5, 2.0], x as f32),
                z,
                larger((x % 3, x), (1, 500)),
                repeated::<3, _>(u64::from(x), 4000),
            )
        }),
    )
    .await?;
    // One closure in the source, with two types.
    agree(bench, scaled(3u32)).await?;
    agree_on(bench, &iota(9, |n| n as f32 - 4.5), scaled(0.25f32)).await
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
struct Complex<T> {
    re: T,
    im: T,
}

#[wycl::device]
impl<T: Number> Complex<T> {
    fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    fn norm(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    fn scale(&mut self, factor: T) {
        self.re *= factor;
        self.im *= factor;
    }

    fn swapped(mut self) -> Self {
        (self.re, self.im) = (self.im, self.re);
        self
    }
}

#[wycl::device]
impl<T: Number> Add for Complex<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

#[wycl::device]
impl<T: Number> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

#[wycl::device]
impl Mul<Complex<i32>> for i32 {
    type Output = Complex<i32>;

    fn mul(self, mut z: Complex<i32>) -> Complex<i32> {
        z.scale(self);
        z
    }
}

#[wycl::device]
impl Neg for Complex<i32> {
    type Output = Self;

    fn neg(self) -> Self {
        -1 * self
    }
}

#[wycl::device]
impl AddAssign<i32> for Complex<i32> {
    fn add_assign(&mut self, real: i32) {
        self.re += real;
    }
}

#[wycl::device]
impl From<u32> for Complex<i32> {
    fn from(x: u32) -> Self {
        Self::new(x as i32 % 10, x as i32 / 100)
    }
}

/// It compares by its last digit alone.
#[wycl::device]
#[derive(Clone, Copy)]
struct Digit(u32);

#[wycl::device]
impl PartialEq for Digit {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 10 == other.0 % 10
    }
}

#[wycl::device]
impl PartialOrd for Digit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.0 != 13).then_some((self.0 % 10).cmp(&(other.0 % 10)))
    }
}

trait Measured {
    fn size(&self) -> i32;
}

#[wycl::device]
impl Measured for Span {
    fn size(&self) -> i32 {
        self.high - self.low
    }
}

async fn methods_and_operators(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let (mut all, other): ([Complex<i32>; 2], Complex<i32>) =
                ([Complex::from(x); 2], (x + 5).into());
            all[x as usize % 2].scale(other.re);
            let copy = all[0].swapped();
            all[1] += all[0].norm();
            let (a, b) = (Digit(x), Digit(25));
            (
                -(2 * all[0] + copy * other),
                all[1],
                [a == b, a != b, a < b, a >= b],
                Span { low: 3, high: x as i32 }.size(),
            )
        }),
    )
    .await
}

const WEIGHTS: [f32; 5] = [0.5, -1.25, f32::INFINITY, 3.0, -0.0];
static ORIGIN: Span = Span { low: -4, high: i32::MIN };

/// Its `x` and its `step` are not those of the code that it is given.
macro_rules! stepped {
    ($outer:expr) => {
        gpu!(|x: u32| {
            let step = 2;
            x * step + $outer
        })
    };
}

async fn constants_and_macros(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            const SHIFT: u32 = 3;
            use std::f32::consts::PI;
            assert!(x < 1000, "{x} is too large");
            debug_assert_ne!(x, 1000);
            let literals = (5_000_000_000 as u64 + b'a' as u64, 0.1 as f32, 7 as f32, -1.9 as i8);
            (WEIGHTS[x as usize % 5] * PI, x << SHIFT, ORIGIN, literals, const { 2 + 3 })
        }),
    )
    .await?;
    let (step, x) = (100, 7);
    agree(bench, stepped!(step - x)).await?;
    ensure_eq!(stepped!(step - x).on_host().map(|host| host(1)), Some(95));
    Ok(())
}

async fn conversions_keep_subnormals(bench: &Bench) -> Checked {
    let small =
        iota(600, |n| f64::from(scrambled(n) >> (n % 32)) * 2f64.powi(-152 - (n % 11) as i32));
    agree_on(
        bench,
        &[&small[..], &[5e-324, -1e-310, 3.402_823_6e38, 3.402_823_5e38]].concat(),
        gpu!(|x: f64| {
            let single = x as f32;
            (single.to_bits(), f64::from(single).to_bits(), x > 0.0, (x % 3e-320).to_bits())
        }),
    )
    .await
}
