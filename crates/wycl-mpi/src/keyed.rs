//! Reductions by key and histograms over the ranks. Each rank sends a row of accumulators, and merges all rows itself.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use mpi::traits::Communicator;
use wycl::{Bins, Element, Error, Key, Operator, Queue, Result, Scalar, Sum, WithHistogram};
use wycl_engine::internal::{AsSource, Call, Grouping, Operands, Spec, describe, scalar_type};
use wycl_keyed::internal::{ByKeys, known_edges, placed};
use wycl_reduce::internal::Cascade;
use wycl_runtime::internal::{block_on, check_limit, decode, encode};

use crate::{Shard, agree, all_gather, first_index};

/// The bytes of a shard that the device takes at once, at most.
const PART_BYTES: u64 = 64 << 20;

/// Gives every rank a result for each of `groups`, as [`ByKey::by_key`](wycl::ByKey::by_key) would for all shards
/// together. Each rank has a key for each of its elements.
///
/// ```no_run
/// # fn on_each_rank(world: &impl wycl_mpi::mpi::traits::Communicator) -> wycl::Result<()> {
/// let queue = wycl_mpi::open_queue(world)?;
/// let (prices, shops) = ([5u32, 2, 1], [1u32, 0, 1]);
/// let peaks = wycl_mpi::all_reduce_by_key(world, &queue, &prices[..], &shops[..], 2, wycl::Max)?;
/// assert_eq!(peaks, [2, 5]);
/// # Ok(()) }
/// ```
///
/// # Errors
/// As [`all_reduce`](crate::all_reduce), and those of a [`KeyedReduction`](wycl::KeyedReduction). The position of an
/// invalid key counts over all shards.
pub fn all_reduce_by_key<T: Element, K: Key, Op: Operator<T>>(
    world: &impl Communicator,
    queue: &Queue,
    shard: &(impl Shard<T> + ?Sized),
    keys: &(impl Shard<K> + ?Sized),
    groups: u64,
    operator: Op,
) -> Result<Vec<Op::Output>> {
    let (count, first) = (shard.count(), first_index(world, shard.count()));
    let operator = describe(&operator).and_then(|operator| {
        if keys.count() != count {
            return Err(Error::shape("the shard of keys", &[count], &[keys.count()]));
        }
        operator.check_count(None).and(operator.check_indices(first + count)).map(|()| operator)
    });
    let operator = agree(world, operator)?;
    let row = |range: Range<u64>| {
        let (values, keys) =
            (shard.part(queue, range.clone())?.graph()?, keys.part(queue, range.clone())?.graph()?);
        let first_index = first + range.start;
        let verb = ByKeys { first_index, ..ByKeys::new(operator.unfinished(), groups) };
        let call = Call::new(Operands::of(values).by(Grouping::Keys(keys)), verb);
        call.download(|_, bytes: &[u8]| Ok(bytes.to_vec()))?
            .wait()
            .map_err(|error| placed(error, first_index))
    };
    merge(world, queue, &operator, groups, parts(queue, count, size_of::<T>()).map(row))
        .map(|bytes| decode(&bytes))
}

/// Gives every rank the counts of all shards' elements in `bins`, which need a range or edges.
///
/// ```no_run
/// # fn on_each_rank(world: &impl wycl_mpi::mpi::traits::Communicator) -> wycl::Result<()> {
/// let queue = wycl_mpi::open_queue(world)?;
/// let bins = wycl::Bins::even(2, 0.0..=10.0);
/// let counts = wycl_mpi::all_histogram(world, &queue, &[7.0f32][..], bins)?;
/// assert_eq!(counts, [0, world.size() as u64]);
/// # Ok(()) }
/// ```
///
/// # Errors
/// As [`all_reduce`](crate::all_reduce), and those of a [`Histogram`](wycl::Histogram).
pub fn all_histogram<T: Scalar>(
    world: &impl Communicator,
    queue: &Queue,
    shard: &(impl Shard<T> + ?Sized),
    bins: Bins,
) -> Result<Vec<u64>> {
    let (edges, sum) =
        (agree(world, known_edges(&bins, scalar_type::<T>()))?, describe::<u64, _>(&Sum)?);
    let mut hasher = DefaultHasher::new();
    edges.iter().for_each(|edge| (edge.nearest.to_bits(), edge.excess).hash(&mut hasher));
    let hashes = all_gather(world, &hasher.finish().to_le_bytes());
    if let Some(rank) = hashes.iter().position(|hash| *hash != hashes[0]) {
        return Err(Error::RankFailed {
            rank: rank as u32,
            cause: "its bins are not those of rank 0".into(),
        });
    }
    let count = edges.len() as u64 - 1;
    let row = |range| {
        Ok(encode(shard.part(queue, range)?.histogram(bins.clone()).wait()?.as_slice())
            .into_owned())
    };
    merge(world, queue, &sum, count, parts(queue, shard.count(), size_of::<T>()).map(row))
        .map(|bytes| decode(&bytes))
}

/// At least one range, even of no elements.
fn parts(queue: &Queue, count: u64, size: usize) -> impl Iterator<Item = Range<u64>> {
    let len =
        (PART_BYTES.min(queue.capabilities().max_binding_bytes / 2) / size.max(8) as u64).max(1);
    (0..count.max(1)).step_by(len as usize).map(move |start| start..count.min(start + len))
}

/// Merges this rank's rows of `width` accumulators, and then all ranks' in their order, and finishes them.
fn merge(
    world: &impl Communicator,
    queue: &Queue,
    operator: &Spec,
    width: u64,
    rows: impl Iterator<Item = Result<Vec<u8>>>,
) -> Result<Vec<u8>> {
    let fold = |rows: &mut dyn Iterator<Item = Result<Vec<u8>>>, operator: &Spec| {
        let mut cascade = Cascade::new(width, 2);
        for row in rows {
            block_on(cascade.push(queue, operator, row?))?;
        }
        block_on(cascade.finish(queue, operator))
    };
    let bytes =
        width.saturating_mul(operator.accumulator.size.into()).saturating_mul(world.size() as u64);
    let fits = check_limit("bytes of all ranks' accumulators", bytes, mpi::Count::MAX as u64 - 1);
    let own = agree(world, fits.and_then(|()| fold(&mut { rows }, &operator.unfinished())))?;
    let all = all_gather(world, &own);
    let differs = all.iter().position(|row| row.len() != own.len());
    let merged = match differs {
        Some(rank) => Err(Error::RankFailed {
            rank: rank as u32,
            cause: "it has another number of groups".into(),
        }),
        None => fold(&mut all.into_iter().map(Ok), operator),
    };
    agree(world, merged)
}
