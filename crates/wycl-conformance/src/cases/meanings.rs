//! Rust whose meaning rests on what the text does not show: which function a name is, what is a place and what a copy,
//! and which side comes first. Each closure gives the host's answer, or is refused.

#![allow(clippy::into_iter_on_ref, clippy::op_ref, reason = "these forms are what is tested")]

use std::ops::{AddAssign, Deref};

use glam::UVec2;
use wycl::Error;
use wycl::prelude::*;

use super::language::{agree, agree_on};
use crate::harness::{Bench, Checked};

cases! {
    patterns_of_slices,
    changes_reach_their_places,
    order_of_evaluation,
    types_that_calls_infer,
    long_arrays,
    what_would_differ_is_refused,
    plans_set_any_value,
}

#[wycl::device]
fn bump(value: &mut u32) {
    *value += 1;
}

#[wycl::device]
fn turn(pair: &mut [u32]) {
    if let &mut [first, second] = pair {
        pair[0] = second;
        pair[1] = first;
    }
}

#[wycl::device]
fn ends(items: &mut [u32]) -> u32 {
    match *items {
        [only] => only,
        [first, .., last] => {
            items[0] = 0;
            100 * first + last
        }
        [] => 7,
    }
}

async fn patterns_of_slices(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let (mut items, mut pair) = ([x, 7, 8], [x, 3]);
            let three: &[u32] = &items;
            let two: &[u32] = &[x, 1];
            let len = match three {
                [_] => 1,
                [_, _] => 2,
                _ => 3,
            };
            let longer = match two {
                [_, _, c] => *c,
                [.., a, _, _] => *a,
                [a, ..] => a + 9,
                [] => 0,
            };
            let missed = if let [_, _, c] = two { *c } else { 5 };
            let sum = if let [p, q] = items[..x as usize % 4] { p + q } else { 0 };
            turn(&mut pair);
            let found = [len, longer, missed, sum, ends(&mut items[x as usize % 4..])];
            let [.., a, _, _] = two else { return (found, pair, items) };
            ([*a; 5], pair, items)
        }),
    )
    .await
}

#[wycl::device]
fn bump_all(items: &mut [u32; 3]) {
    for item in items.into_iter() {
        bump(item);
    }
}

async fn changes_reach_their_places(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let (mut items, mut total) = ([x, 7, 8], 0);
            bump_all(&mut items);
            (&mut items).into_iter().for_each(|item| *item *= 2);
            for pair in items.iter_mut().zip([1u32, 2]) {
                bump(pair.0);
                *pair.0 += pair.1;
            }
            items.iter_mut().enumerate().map(|pair| pair.1).for_each(|item| *item += 3);
            for item in [x, 2].iter_mut() {
                bump(item);
                total += *item;
            }
            let temporary = &mut [x, 2, 3][1..];
            bump(&mut temporary[0]);
            turn(temporary);
            (
                items,
                total,
                [temporary[0], temporary[1]],
                x.checked_sub(5).take().unwrap_or_default(),
            )
        }),
    )
    .await
}

#[wycl::device]
fn next(count: &mut usize) -> usize {
    *count += 1;
    *count % 4
}

#[wycl::device]
fn add_one<T: Copy + AddAssign>(mut to: [T; 4], from: [T; 4], count: &mut usize) -> [T; 4] {
    to[next(count)] += from[next(count)];
    to
}

async fn order_of_evaluation(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let (mut count, steps) = (x as usize, [3, 40, 500, 6000]);
            let (mut words, mut vectors, mut halves) =
                ([0u32; 4], [UVec2::ZERO; 4], [f16::ZERO; 4]);
            words[next(&mut count)] += steps[next(&mut count)];
            words[next(&mut count)] += &steps[next(&mut count)];
            vectors[next(&mut count)] += UVec2::splat(steps[next(&mut count)]);
            halves[next(&mut count)] += f16::from_f32(next(&mut count) as f32);
            let mut tries = 0;
            let arm = match (x % 5, x % 3) {
                (0..=2 | 1..=3, 0..=1 | 0..=2) if next(&mut tries) == 3 => 1,
                _ => 2,
            };
            let mut seen = 0;
            let before = (0..x % 9).map(|n| {
                seen += 1;
                n * n
            });
            let before: u32 = before.take_while(|square| *square != x % 10).sum();
            (
                words,
                vectors,
                halves,
                add_one([0; 4], steps, &mut count),
                [arm, tries as u32, before, seen],
            )
        }),
    )
    .await
}

/// wycl has a type of this name too.
#[wycl::device]
#[derive(Clone, Copy)]
struct Table {
    legs: u32,
}

/// A workgroup has a method of this name too.
#[wycl::device]
impl Table {
    fn reduce(self, by: u32, modulus: u32) -> u32 {
        (self.legs + by) % modulus
    }
}

const MODULUS: u32 = 7;

#[wycl::device]
fn legs_of(table: &Table) -> u32 {
    table.legs
}

/// WGSL reserves the names of its fields.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Edge<T> {
    from: T,
    target: T,
}

impl Default for Edge<u32> {
    fn default() -> Self {
        Self { from: 4, target: 9 }
    }
}

#[wycl::device]
fn first<T: Copy>(one: T, other: T) -> T {
    Edge { from: one, target: other }.from
}

async fn types_that_calls_infer(bench: &Bench) -> Checked {
    let edges = [Edge { from: 1u32, target: 5 }, Edge { from: 30, target: 32 }];
    agree_on(
        bench,
        &edges,
        gpu!(|Edge { from, target }: Edge<u32>| {
            let usual: Edge<u32> = Edge::default();
            let range = from..target;
            let never = from.checked_sub(99).map(|_| -> u32 { todo!() }).unwrap_or(3);
            let other = (from > 9).then_some(Edge { from, target }).unwrap_or_default();
            (
                usual,
                other,
                [
                    *first(&from, &target),
                    range.end - range.start,
                    legs_of(&Table { legs: Table { legs: from }.reduce(target, MODULUS) }),
                    never,
                ],
            )
        }),
    )
    .await?;
    ensure_eq!(*bench.portable.upload(&edges)?.map::<u32>("x.target_ - x.from_").await?, [4, 2]);
    Ok(())
}

async fn long_arrays(bench: &Bench) -> Checked {
    agree(
        bench,
        gpu!(|x: u32| {
            let mut counts = [0u32; 65];
            for n in 0..10 {
                bump(&mut counts[(x * n) as usize % 65]);
            }
            counts[0] * 100 + counts[x as usize % 65]
        }),
    )
    .await
}

#[wycl::device]
#[derive(Clone, Copy)]
struct Second(u32, u32);

impl Deref for Second {
    type Target = u32;

    fn deref(&self) -> &u32 {
        &self.1
    }
}

trait Plus<T> {
    fn plus(self, other: T) -> u32;
}

#[wycl::device]
impl Plus<u32> for Second {
    fn plus(self, other: u32) -> u32 {
        self.0 + other
    }
}

impl Plus<u8> for Second {
    fn plus(self, _: u8) -> u32 {
        0
    }
}

async fn what_would_differ_is_refused(bench: &Bench) -> Checked {
    #[wycl::device]
    fn scaled(x: u32) -> u32 {
        2 * x
    }

    let x = bench.portable.upload(&[1u32, 2])?;
    ensure_eq!(*x.map(gpu!(|x: u32| scaled(x))).await?, [2, 4]);
    let hidden = {
        fn scaled(x: u32) -> u32 {
            3 * x
        }
        gpu!(|x: u32| scaled(x))
    };
    let followed = gpu!(|x: u32| {
        let second: &u32 = &Second(x, 2);
        u32::from(*second == 2)
    });
    let reassigned = gpu!(|x: u32| {
        let (two, three) = ([1, 2], [3, 4, 5]);
        let items: &[u32];
        if x > 1 {
            items = &two
        } else {
            items = &three
        }
        items[0]
    });
    let lent = gpu!(|x: u32| {
        let mut items = [x, 7];
        for mut pair in items.iter_mut().zip([1u32, 2]) {
            bump(&mut pair.1);
            *pair.0 = pair.1;
        }
        items[0]
    });
    for (closure, words) in [
        (hidden, "scaled` is not marked"),
        (followed, "`Second` is given for `u32`"),
        (gpu!(|x: u32| x.cmp(&Second(x, 2)) as u32), "no `Deref`"),
        (gpu!(|x: u32| *[&x, &Second(x, 2)][1]), "no `Deref`"),
        (gpu!(|x: u32| Second(x, 2).plus(3u8)), "`u8` is given for `u32`"),
        (reassigned, "reassigns no slice"),
        (lent, "cannot be changed"),
    ] {
        ensure_error!(x.map(closure).await, Error::InvalidArgument { cause, .. } if cause.contains(words) && cause.contains("meanings.rs:"));
    }
    ensure_error!(
        x.map(gpu!(|x: u32| x.checked_sub(2).expect("too small"))).await,
        Error::Panicked { cause: "too small", .. }
    );
    Ok(())
}

#[wycl::device]
#[derive(Clone, Copy)]
enum Mode {
    Sum,
    Product,
}

async fn plans_set_any_value(bench: &Bench) -> Checked {
    let (x, out) = (bench.portable.upload(&[5u32])?, bench.portable.zeros::<u32>(1)?);
    let (mode, by, extra) = (Mode::Sum, 2usize, None::<u32>);
    let closure = gpu!(|x: u32| match mode {
        Mode::Sum => x + by as u32,
        Mode::Product => x * by as u32 + extra.unwrap_or(0),
    });
    let mut plan = x.map(closure).prepare(&out)?;
    plan.set_constant("mode", Mode::Product)?;
    plan.set_constant("by", 7usize)?;
    plan.set_constant("extra", Some(100u32))?;
    ensure_error!(plan.set_constant("mode", 3), Error::InvalidConstant { cause, .. } if cause.contains("type Mode, and the value has i32"));
    ensure_error!(
        plan.set_constant("mode", std::cmp::Ordering::Less),
        Error::InvalidConstant { .. }
    );
    ensure_error!(plan.set_constant("extra", (false, 1u32)), Error::InvalidConstant { .. });
    if usize::BITS > 32 {
        ensure_error!(plan.set_constant("by", usize::MAX), Error::LimitExceeded { .. });
    }
    plan.run()?;
    ensure_eq!(out.download().await?, [135]);
    Ok(())
}
