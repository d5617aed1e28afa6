//! A program that uses release 0.3's kernels in Rust as its manual describes them. Once released, it is never edited.

use wycl::prelude::*;
use wycl::{
    Accessor, AtomicRef, Closure, Group, Handler, Kernel, Launch, NdItem, Reducer, SubGroup, Table,
    TableMut,
};

#[wycl::device]
fn rank(
    group: Group,
    marks: &mut TableMut<u32>,
    counts: &[AtomicRef<u32>],
    total: &Reducer<u32>,
    own: u32,
) {
    marks[group.local_linear_id()] = group.exclusive_scan(own, 0, WrappingSum);
    counts[own as usize % 2].fetch_add(1);
    total.combine(own);
}

#[wycl::device]
#[allow(dead_code)]
fn first_of(team: SubGroup, own: u32) -> u32 {
    team.broadcast(own, 0)
}

fn doubling(from: Accessor<Table<u32>>, mut to: Accessor<TableMut<u32>>) -> Closure<fn(usize)> {
    gpu!(|i: usize| to[i] = 2 * from[i])
}

fn over_four(h: &mut Handler, kernel: impl Kernel<[u64; 1]>) -> Launch {
    h.parallel_for([4], kernel)
}

#[test]
fn kernels_capture_accessors() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let (x, y) = (queue.upload(&[3u32, 1, 4, 1])?, queue.zeros::<u32>(4)?);
    queue.submit(|h| {
        let kernel = doubling(h.reader(&x), h.writer(&y));
        over_four(h, kernel)
    })?;
    queue.submit(|h| {
        h.read_write("y", &y);
        over_four(h, &String::from("y[id.x] += id.x;"))
    })?;

    let (counts, total) = (queue.zeros::<u32>(2)?, queue.zeros::<u64>(1)?);
    queue.submit(|h| {
        let (mut marks, y) = (h.writer(&x), h.reader(&y));
        let (counts, total) = (h.atomic_accessor(&counts), h.reducer(&total, Sum));
        let kernel = gpu!(|item: NdItem<1>| rank(
            item.group(),
            &mut marks,
            &counts,
            &total,
            y[item.global_id(0)]
        ));
        h.parallel_for_nd_range([y.len()], [4], kernel)
    })?;
    assert_eq!(x.download().wait()?, [0, 6, 9, 19]);
    assert_eq!((counts.download().wait()?, total.download().wait()?), (vec![2, 2], vec![24]));
    Ok(())
}
