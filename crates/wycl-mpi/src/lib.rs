//! Reductions over the ranks of an MPI job, each of which holds a shard of one long run of elements.
//!
//! Shards follow each other in rank order and may be empty; operators see global indices. MPI
//! carries [`Partial`] results as bytes. Every call here is collective: each rank must make it.
//!
//! wycl and the driver start threads, so initialise MPI with at least [`mpi::Threading::Funneled`].

mod keyed;

use std::ops::Range;

pub use keyed::{all_histogram, all_reduce_by_key};
pub use mpi;
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::traits::{Communicator, CommunicatorCollectives};
use wycl::{Buffer, Device, Element, Error, Operator, Partial, Queue, Reduce, Result, Stream};

/// One rank's elements: a [`Buffer`], or a slice on the host, which is streamed.
pub trait Shard<T: Element>: sealed::Sealed<T> {}

mod sealed {
    use super::{Buffer, Element, Operator, Partial, Queue, Range, Result};

    pub trait Sealed<T: Element> {
        fn count(&self) -> u64;
        /// The elements in `range`, on the device.
        fn part(&self, queue: &Queue, range: Range<u64>) -> Result<Buffer<T>>;
        fn partial(
            &self,
            queue: &Queue,
            operator: impl Operator<T>,
            first_index: u64,
        ) -> Result<Partial<T>>;
    }
}

impl<T: Element> Shard<T> for Buffer<T> {}
impl<T: Element> Shard<T> for [T] {}

impl<T: Element> sealed::Sealed<T> for Buffer<T> {
    fn count(&self) -> u64 {
        self.len()
    }

    fn part(&self, _: &Queue, range: Range<u64>) -> Result<Buffer<T>> {
        self.slice(range)
    }

    fn partial(
        &self,
        _: &Queue,
        operator: impl Operator<T>,
        first_index: u64,
    ) -> Result<Partial<T>> {
        self.reduce(operator).partial(first_index).wait()
    }
}

impl<T: Element> sealed::Sealed<T> for [T] {
    fn count(&self) -> u64 {
        self.len() as u64
    }

    fn part(&self, queue: &Queue, range: Range<u64>) -> Result<Buffer<T>> {
        queue.upload(&self[range.start as usize..range.end as usize])
    }

    fn partial(
        &self,
        queue: &Queue,
        operator: impl Operator<T>,
        first_index: u64,
    ) -> Result<Partial<T>> {
        Stream::from_slice(queue, self).reduce(operator).partial(first_index).wait()
    }
}

/// Opens a queue, spreading the ranks on each host over its devices of the best kind.
///
/// # Errors
/// This rank's own error from [`Queue::new`], or [`Error::RankFailed`] for another's.
pub fn open_queue(world: &impl Communicator) -> Result<Queue> {
    let place = world.split_shared(world.rank()).rank() as usize;
    let queue = Device::by_default().wait().and_then(|best| {
        let mut peers = Device::all().wait()?;
        peers.retain(|device| device.to_string() == best.to_string() || is_peer(device, &best));
        Queue::on(peers.get(place % peers.len().max(1)).unwrap_or(&best)).wait()
    });
    agree(world, queue)
}

/// With `WGPU_ADAPTER_NAME`, only devices of that name are peers.
fn is_peer(device: &Device, best: &Device) -> bool {
    std::env::var_os("WGPU_ADAPTER_NAME").is_none()
        && (device.kind(), device.backend()) == (best.kind(), best.backend())
}

/// Reduces all shards, and gives every rank the result. Each finishes it on its own device, so
/// unlike devices may round a float result differently; an exact sum is the same on all.
///
/// ```no_run
/// # fn on_each_rank(world: &impl wycl_mpi::mpi::traits::Communicator) -> wycl::Result<()> {
/// let queue = wycl_mpi::open_queue(world)?;
/// let total = wycl_mpi::all_reduce(world, &queue, &[1u32, 2][..], wycl::Sum)?;
/// assert_eq!(total, 3 * world.size() as u64);
/// # Ok(()) }
/// ```
///
/// # Errors
/// If any rank fails, all do: it with its own error, the others with [`Error::RankFailed`].
pub fn all_reduce<T: Element, Op: Operator<T>>(
    world: &impl Communicator,
    queue: &Queue,
    shard: &(impl Shard<T> + ?Sized),
    operator: Op,
) -> Result<Op::Output> {
    let parts = share_partials(world, queue, shard, &operator)?;
    agree(world, finish(queue, &operator, &parts))
}

/// Reduces all shards, and gives the result to rank `root` alone.
///
/// ```no_run
/// # fn on_each_rank(world: &impl wycl_mpi::mpi::traits::Communicator) -> wycl::Result<()> {
/// let queue = wycl_mpi::open_queue(world)?;
/// let last = wycl_mpi::reduce(world, 0, &queue, &[world.rank()][..], wycl::Max)?;
/// assert_eq!(last, (world.rank() == 0).then(|| world.size() - 1));
/// # Ok(()) }
/// ```
///
/// # Errors
/// As [`all_reduce`], and [`Error::OutOfRange`] if there is no such rank.
pub fn reduce<T: Element, Op: Operator<T>>(
    world: &impl Communicator,
    root: u32,
    queue: &Queue,
    shard: &(impl Shard<T> + ?Sized),
    operator: Op,
) -> Result<Option<Op::Output>> {
    let parts = share_partials(world, queue, shard, &operator)?;
    let (root, ranks) = (u64::from(root), world.size() as u64);
    let result = match root < ranks {
        true => (root == world.rank() as u64).then(|| finish(queue, &operator, &parts)).transpose(),
        false => Err(Error::OutOfRange { start: root, end: root + 1, len: ranks }),
    };
    agree(world, result)
}

fn share_partials<T: Element>(
    world: &impl Communicator,
    queue: &Queue,
    shard: &(impl Shard<T> + ?Sized),
    operator: impl Operator<T>,
) -> Result<Vec<Vec<u8>>> {
    let own = agree(world, shard.partial(queue, operator, first_index(world, shard.count())))?;
    Ok(all_gather(world, &own.to_bytes()))
}

/// The elements that earlier ranks have, where this one has `count`.
fn first_index(world: &impl Communicator, count: u64) -> u64 {
    let mut end = 0u64;
    world.scan_into(&count, &mut end, SystemOperation::sum());
    end - count
}

fn finish<T: Element, Op: Operator<T>>(
    queue: &Queue,
    operator: &Op,
    parts: &[Vec<u8>],
) -> Result<Op::Output> {
    let parts = parts.iter().map(|bytes| Partial::from_bytes(bytes)).collect::<Result<Vec<_>>>()?;
    Partial::merge(queue, operator, &parts).wait()?.finish(queue, operator).wait()
}

/// Turns one rank's error into everyone's.
fn agree<T>(world: &impl Communicator, own: Result<T>) -> Result<T> {
    let causes =
        all_gather(world, own.as_ref().err().map(Error::to_string).unwrap_or_default().as_bytes());
    let value = own?;
    match (0..).zip(causes).find(|(_, cause)| !cause.is_empty()) {
        Some((rank, cause)) => {
            Err(Error::RankFailed { rank, cause: String::from_utf8_lossy(&cause).into_owned() })
        }
        None => Ok(value),
    }
}

fn all_gather(world: &impl Communicator, own: &[u8]) -> Vec<Vec<u8>> {
    let mut lens = vec![0; world.size() as usize];
    world.all_gather_into(&(own.len() as mpi::Count), &mut lens[..]);
    let starts: Vec<_> =
        lens.iter().scan(0, |next, len| Some(std::mem::replace(next, *next + len))).collect();
    // One byte more, since MPI takes an empty vector's address for MPI_IN_PLACE.
    let (sent, mut all) =
        ([own, &[0]].concat(), vec![0; lens.iter().sum::<mpi::Count>() as usize + 1]);
    world.all_gather_varcount_into(
        &sent[..own.len()],
        &mut PartitionMut::new(&mut all[..], &lens[..], &starts[..]),
    );
    starts
        .iter()
        .zip(&lens)
        .map(|(&start, &len)| all[start as usize..][..len as usize].to_vec())
        .collect()
}
