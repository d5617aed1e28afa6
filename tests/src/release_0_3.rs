//! A program as users of release 0.3 write it. It is never edited once released.

use wycl::prelude::*;
use wycl::{Accessible, Array, Condition, Endings, Error, Rearrange, StreamCondition};

fn spread(x: impl Source<f32>, counts: impl Condition) -> wycl::Result<Array<f32>> {
    let kept = x.select(counts);
    kept.map::<f32>("x - least").input("least", kept.reduce(Min)).sort().wait()
}

fn doubled(queue: &Queue, x: &impl Accessible<f32>) -> wycl::Result<wycl::Event> {
    queue.submit(|h| {
        h.read_write("x", x);
        h.parallel_for([8], "x_store(id.x, 2.0 * x_load(id.x));")
    })
}

#[test]
fn calls_chain() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let x = queue.upload(&[8.0f32, -2.0, 1.0, 4.0])?;
    assert_eq!(*spread(&x, "x > 0.0")?, [0.0, 3.0, 7.0]);
    assert_eq!(spread(x.scan(Sum), x.map::<bool>("x < 5.0"))?.into_iter().last(), Some(5.0));

    let (best, places) = x.view([2, 2])?.top(1).axes([0]).skip_nan().keepdims().split();
    let pairs: Expression<(f32, u64)> = best.zip(places).reshape([2]).slice_by(0, .., -1);
    assert_eq!(Endings::wait(&pairs.to_expression())?[0], (4.0, 1));
    assert_eq!(Rearrange::transpose(&x.sort()).permute([0]).slice(0, 3..).wait()?[0], 8.0);

    let sorted: View<f32> = x.sort().mask("x > 0.0").to_device()?;
    let prefix: Prefix<f32> = sorted.as_prefix().unwrap();
    doubled(&queue, &prefix)?;
    assert_eq!(*sorted.as_view()?.download().wait()?, [2.0, 8.0, 16.0, 0.0]);
    assert_eq!(prefix.reduce(Count).wait()?, 3);
    assert_eq!(prefix.zip(x.select("true")).wait(), Err(Error::LengthsDiffer));

    let (positive, rest) = x.partition("x > 0.0").split();
    assert_eq!(*positive.reduce(Sum).zip(rest.reduce(Sum)).wait()?, [(13.0, -2.0)]);
    let halves = x.histogram(Bins::fitted(2)).segments(x.map::<u32>("index.lo * 4u / 3u").sort());
    assert_eq!(*halves.wait()?, [0, 1, 1, 0, 1, 1]);
    Ok(())
}

#[test]
fn streams_have_more_verbs() -> wycl::Result<()> {
    fn total<'a>(x: Stream<'a, u8>, counts: impl StreamCondition<'a>) -> wycl::Result<Array<u64>> {
        x.reduce(Sum).mask(counts).segments(&[0u32, 2, 4]).wait()
    }
    let queue = Queue::new().wait()?;
    let x = || Stream::from_slice(&queue, &[3u8, 0, 9, 4]);
    assert_eq!(*total(x(), "x < 9u")?, [3, 4]);
    assert_eq!(*total(x(), Stream::from_slice(&queue, &[true; 4]))?, [3, 13]);
    assert_eq!(*x().scan(Sum).segments(&[0u32, 2]).reverse().wait()?, [3, 0, 13, 4]);
    assert_eq!(*x().select("x > 3u").wait()?, [9, 4]);
    assert_eq!(*x().nonzero().wait()?, [0, 2, 3]);
    assert_eq!(*x().with_shape([2, 2]).top(1).axis(0).smallest().wait()?.1, [0, 0]);
    Ok(())
}

#[test]
fn large_integers_keep_their_bits() -> wycl::Result<()> {
    const FAR: i64 = (1 << 53) + 1;
    let x = Queue::new().wait()?.upload(&[FAR, FAR + 1, FAR + 2])?;
    assert_eq!(x.quantile_element(0.0).wait()?, FAR);
    assert_eq!(*x.histogram(Bins::integer_edges([FAR, FAR + 1, FAR + 2])).wait()?, [1, 2]);
    assert_eq!(*x.histogram(Bins::integer_range(2, FAR..=FAR + 4)).wait()?, [2, 1]);
    Ok(())
}

#[test]
fn indices_join_the_verbs() -> wycl::Result<()> {
    fn least<T: wycl::Scalar>(x: impl Source<T>) -> wycl::Result<Array<T>> {
        x.top(1).smallest().split().0.wait()
    }
    let queue = Queue::new().wait()?;
    let (x, at) = (queue.upload(&[8u32, 2, 8, 4])?, queue.upload(&[-1i64, 0, 9])?);
    assert_eq!(*least(x.take(&at).from_end().fill(5).mask("true"))?, [4]);
    assert_eq!(x.take_along(&at, 0).wait(), Err(Error::InvalidIndex { position: 0 }));
    let scattered = x.scatter(&at, x.reduce(Min)).axis(0).skip_invalid_indices().assume_distinct();
    assert_eq!(*scattered.wait()?, [2, 2, 8, 4]);
    assert_eq!(*x.scatter_along(x.argsort(), &x, 0).wait()?, [8, 8, 4, 2]);

    let sorted = x.sort().descending();
    assert_eq!(
        *sorted.search(&x).descending().right().check_sorted().indices::<u32>().wait()?,
        [2, 4, 2, 3]
    );
    assert_eq!(*x.isin(x.sort().group_offsets::<u32>(9)).wait()?, [false, true, false, true]);
    let copies = x.repeat_by_offsets(x.scan(Sum).with_total(), 22);
    assert_eq!((copies.sources::<u32>(), copies.ranks::<u32>()).wait()?[21], (3, 3));
    assert_eq!(x.repeat(&x, 21).wait(), Err(Error::TooManyResults { position: 3 }));
    assert_eq!(
        *x.left_join(&x, 9).mask("x < 8u").right_mask("x > 2u").indices::<i32>().wait()?.1,
        [-1, 3]
    );

    let (keys, counts) = x.reduce(Count).group_by((&x, &x)).descending_in([0]).split();
    let all: wycl::UniqueAll<u32, u32> = x.unique().axis(0).all();
    let found = (keys.unzip().1, counts, all.inverse, all.first_indices).together().wait()?;
    assert_eq!(
        (&*found.0, &*found.1, &*found.2, &*found.3),
        (&[8, 4, 2][..], &[2, 1, 1][..], &[2, 0, 2, 1][..], &[1, 3, 0][..])
    );
    assert_eq!(*x.median().group_by(&x).skip_nan().wait()?.1, [2.0, 4.0, 8.0]);
    assert_eq!(*sorted.scan(Count).by_runs(&sorted).wait()?, [1, 2, 1, 1]);
    assert_eq!(
        *x.reduce(Max).by_key(&x, 3).skip_invalid_keys().onto(queue.upload(&[1u32])?).wait()?,
        [1, 1, 2]
    );
    Ok(())
}

#[test]
fn windows_and_random_sources() -> wycl::Result<()> {
    let (queue, random) = (Queue::new().wait()?, wycl::Random::new(7).stream(1));
    let x = queue.upload(&[8.0f32, 2.0, 6.0, 4.0])?;
    assert_eq!(
        *x.reduce(Mean).window(2).axis(0).step(2).padding(1).skip_nan().wait()?,
        [8.0, 4.0, 4.0]
    );
    assert_eq!(
        *x.shift(0, 1, 0.0).median().window([3]).padding_before(0).mask("x > 0.0").wait()?,
        [5.0, 6.0]
    );
    let streamed = Stream::from_slice(&queue, &[1u8, 3, 2]).reduce(Max).window(2).padding_after(1);
    assert_eq!(*streamed.wait()?, [3, 3, 2]);

    // Every release gives these numbers.
    assert_eq!(random.uniform::<f32>(&queue, [2]).wait()?[1], random.uniform_at(1));
    assert!((random.normal(&queue, [2]).wait()?[1] - random.normal_at(1)).abs() < 1e-2);
    let dice = random.integers(&queue, 1..7u8, [6]).wait()?;
    let order = random.permutation::<u32>(&queue, [6]).wait()?;
    let drawn = x.sample(random).axis(0).draws(6).indices::<u32>().wait()?;
    assert_eq!(
        (&*dice, &*order, &*drawn),
        (&[3, 2, 2, 2, 6, 6][..], &[5, 0, 2, 3, 1, 4][..], &[1, 0, 0, 0, 3, 3][..])
    );
    assert_eq!(
        Expression::of(&queue, 0.0f32).reshape([1]).sample(random).wait(),
        Err(Error::ZeroWeights { row: 0 })
    );
    Ok(())
}
