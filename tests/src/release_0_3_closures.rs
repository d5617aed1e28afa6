//! A program that uses release 0.3's closures as its manual describes them. Once released, it is never edited.

use glam::Vec2;
use wycl::prelude::*;
use wycl::{Body, Closure, Error, Number, Step, Table, Value};

#[wycl::device]
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Plus,
    Minus,
}

#[wycl::device]
fn corner<T: Value>(table: &Table<T>) -> T {
    let [rows, columns] = table.shape();
    table[[rows - 1, columns - 1]]
}

fn signed<T: Number>(sign: Sign) -> Closure<fn(T) -> T> {
    gpu!(|x: T| if sign == Sign::Plus { x } else { T::default() - x })
}

fn folded(
    x: &Buffer<i32>,
    body: impl Body<i32, i32>,
    combine: impl Step<[i32; 2], i32>,
) -> wycl::Result<i32> {
    x.map(body).reduce(Custom::binary(combine)).wait()
}

#[test]
fn closures_are_maps_conditions_and_operators() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let x = queue.upload(&[4i32, 0, -6, 3])?;
    assert_eq!(folded(&x, signed(Sign::Minus), gpu!(|a: i32, b: i32| a.max(b)))?, 6);
    assert_eq!(folded(&x, "x + 1", "a + b")?, 5);
    assert_eq!(signed::<f32>(Sign::Minus).on_host().map(|host| host(2.0)), Some(-2.0));

    let (square, limit, count) = (x.view([2, 2])?, 0, queue.zeros::<u64>(1)?);
    let is_high = gpu!(|x: i32| x + corner(&square) > limit).named("high");
    let mut plan = x.reduce(Count).mask(is_high).prepare(&count)?;
    plan.set_constant("high.limit", 3)?;
    plan.run()?;
    assert_eq!(count.download().wait()?, [2]);

    let points = x.map(gpu!(|x: i32, n: usize| Vec2::new(x as f32, n as f32).abs()));
    assert_eq!(points.reduce(Max).wait()?, Vec2::new(6.0, 3.0));
    let failure = x.map(gpu!(|x: i32| 12 / x)).wait().err();
    assert!(
        matches!(failure, Some(Error::Panicked { file, line: 1.., cause: _ }) if file == file!())
    );
    Ok(())
}
