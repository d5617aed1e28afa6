//! One run of numbers, sharded over any number of ranks: `mpirun -n 3 ranks`.

use wycl::prelude::*;
use wycl::{Bins, Error};
use wycl_mpi::mpi::traits::Communicator;
use wycl_mpi::mpi::{self, Threading};

const LEN: u64 = 300_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // wycl and the driver start threads, of which none calls MPI.
    let (universe, granted) =
        mpi::initialize_with_threading(Threading::Funneled).ok_or("MPI is running already")?;
    if granted < Threading::Funneled {
        return Err("this MPI allows no threads beside the one that calls it".into());
    }
    let world = universe.world();
    let queue = wycl_mpi::open_queue(&world)?;

    // Uneven shards; of three or more, the first is empty.
    let (rank, ranks) = (world.rank() as u64, world.size() as u64);
    let start =
        |rank: u64| if ranks > 2 && rank == 1 { 0 } else { LEN * rank * rank / (ranks * ranks) };
    let shard: Vec<f32> = (start(rank)..start(rank + 1)).map(|n| (n as f32).tan()).collect();
    let on_device = queue.upload(&shard)?;

    let total = wycl_mpi::all_reduce(&world, &queue, &shard[..], ExactSum)?;
    let peak_and_last =
        wycl_mpi::reduce(&world, 0, &queue, &on_device, (ArgMax, Custom::binary("b")))?;

    let thirds: Vec<_> = (start(rank)..start(rank + 1)).map(|n| (n % 3) as u8).collect();
    let peaks = wycl_mpi::all_reduce_by_key(&world, &queue, &on_device, &thirds[..], 3, ArgMax)?;
    let counts =
        wycl_mpi::all_histogram(&world, &queue, &shard[..], Bins::edges([-1.0, 0.0, 1.0]))?;
    let all = || (0..LEN).map(|n| (n, (n as f32).tan()));
    let best = |key| {
        all().filter(|(n, _)| n % 3 == key).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(n, _)| n)
    };
    assert!(peaks.iter().map(|peak| peak.index()).eq((0..3).map(best)));
    assert_eq!(counts[1], all().filter(|(_, x)| (0.0..=1.0).contains(x)).count() as u64);

    // An error on one rank ends the call on all.
    let operator = Custom::binary(if rank + 1 == ranks { "a + typo" } else { "a + b" });
    let failure = wycl_mpi::all_reduce(&world, &queue, &on_device, operator);
    assert!(matches!(failure, Err(Error::Shader { .. } | Error::RankFailed { .. })));

    if let Some((peak, last)) = peak_and_last {
        println!("exact sum {total:?}, argmax {:?}, last {last:?}", peak.index());
    }
    Ok(())
}
