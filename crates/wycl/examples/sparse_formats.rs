//! Turns a sparse matrix's entries, in any order and with duplicates, into compressed rows (CSR), and transposes that.

use std::collections::BTreeMap;

use wycl::Array;
use wycl::prelude::*;

/// A row, a column and a value.
type Entry = (u32, u32, f32);
/// The offset of each row among the entries, and their columns and values.
type Csr = (Expression<u32>, Expression<u32>, Expression<f32>);

/// Entries at the same place are added.
pub(crate) fn from_coo(entries: &Buffer<Entry>, side: u64) -> Csr {
    let (rows, columns, values) = entries.unzip();
    let (places, sums) = values.reduce(Sum).group_by((rows, columns)).split();
    let (rows, columns) = places.unzip();
    (rows.group_offsets(side), columns, sums)
}

/// `capacity` is the room of the columns and the values.
pub(crate) fn transposed((offsets, columns, values): &Csr, side: u64, capacity: u64) -> Csr {
    let rows = offsets.slice(0, 1..).repeat_by_offsets(offsets, capacity).sources::<u32>();
    // The sort is stable, so the rows stay in order within each column.
    let (columns, others) = columns.sort().with_values((rows, values)).split();
    let (rows, values) = others.unzip();
    (columns.group_offsets(side), rows, values)
}

/// The values are whole, so their sums are exact.
pub(crate) fn entries(len: u64, side: u64) -> Vec<Entry> {
    let mut random = fastrand::Rng::with_seed(2);
    let entry = |_| {
        let row = random.u32(..side as u32);
        (row, (row + random.u32(..64) * 1009) % side as u32, random.u8(..).into())
    };
    (0..len).map(entry).collect()
}

pub(crate) fn check(
    entries: impl Iterator<Item = Entry>,
    (offsets, columns, values): (Array<u32>, Array<u32>, Array<f32>),
) {
    let mut expected = BTreeMap::<_, f32>::new();
    entries.for_each(|(row, column, value)| *expected.entry((row, column)).or_default() += value);
    let rows =
        (0..).zip(offsets.windows(2)).flat_map(|(row, ends)| (ends[0]..ends[1]).map(move |_| row));
    assert!(rows.zip(columns).zip(values).eq(expected));
}

fn main() -> wycl::Result<()> {
    const LEN: u64 = 60_000;
    const SIDE: u64 = 4000;

    let (queue, host) = (Queue::new().wait()?, entries(LEN, SIDE));
    let csr = from_coo(&queue.upload(&host)?, SIDE);
    let found = csr.together().wait()?;
    println!("{LEN} entries lie at {} places of a matrix of {SIDE} × {SIDE}", found.1.len());
    check(host.iter().copied(), found);
    check(
        host.iter().map(|&(row, column, value)| (column, row, value)),
        transposed(&csr, SIDE, LEN).together().wait()?,
    );
    Ok(())
}
