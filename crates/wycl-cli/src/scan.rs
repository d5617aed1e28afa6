//! `wycl scan`.

use std::io::{Read, Write};

use anyhow::{Context, Result};
use wycl_dyn::Operation;
use wycl_npy::ValuesReader;
use wycl_runtime::internal::block_on;
use wycl_scan::internal::Blocks;

use crate::arguments::Scan;
use crate::input::{Input, in_row_major_order};
use crate::output::{CANNOT_SPOOL, Spool};
use crate::{segments, start};

pub(crate) fn run(arguments: &Scan, input: &mut Input<'_>) -> Result<ValuesReader> {
    let operation = Operation {
        name: arguments.operator.name,
        skip_nan: arguments.skip_nan,
        ..Operation::default()
    };
    let (operator, shape, count) =
        (operation.describe(input.scalar)?, input.shape.clone(), input.count());
    let offsets = arguments
        .segments
        .as_deref()
        .map(|path| segments::read_offsets(path, &shape))
        .transpose()?;
    let (queue, mut progress) = start(&arguments.files, input)?;
    let mut blocks =
        Blocks::new(&queue, operator.clone(), &shape, arguments.axis(), offsets.as_deref())?;
    (blocks.is_exclusive, blocks.is_reversed) = (arguments.exclusive, arguments.reverse);

    let (mut feed, mut results) = (in_row_major_order(input)?, Spool::new());
    if blocks.is_reversed && !blocks.are_apart() {
        // The file may be a pipe or compressed, so it is set aside to be read from its end.
        let (mut elements, mut block) = (Spool::new(), Vec::new());
        for range in (0..blocks.count()).map(|number| blocks.range(number)) {
            elements.append(&feed.next((range.end - range.start) as usize)?)?;
        }
        let [size, result_size] =
            [&operator.value, &operator.output].map(|element| u64::from(element.size));
        for number in (0..blocks.count()).rev() {
            let range = blocks.range(number);
            block.resize(((range.end - range.start) * size) as usize, 0);
            elements.at(range.start * size)?.read_exact(&mut block).context(CANNOT_SPOOL)?;
            let scanned = blocks.submit(number, &block)?.wait()?;
            results.at(range.start * result_size)?.write_all(&scanned).context(CANNOT_SPOOL)?;
            progress(count - range.start);
        }
    } else {
        block_on(
            blocks
                .run(&mut *feed, |scanned, done| results.append(scanned).map(|()| progress(done))),
        )?;
    }
    results
        .into_values(&operator.output, if arguments.axis().is_some() { shape } else { vec![count] })
}
