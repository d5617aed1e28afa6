//! The time of a first call, which is that of compiling its kernels.

use std::time::Instant;

use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::{Error, Order};
use wycl_dyn::{NAMES, Operation, ScalarType};
use wycl_engine::internal::{Call, Grouping, Operands};
use wycl_reduce::internal::Reducing;
use wycl_runtime::internal::RawBuffer;

const TYPES: [ScalarType; 5] = {
    use ScalarType::{F16, F32, F64, I64, U8};
    [U8, F16, F32, I64, F64]
};
const SHAPE: [u64; 2] = [1024, 100];
/// The words in the largest accumulator that an operator may have.
const WORDS: usize = 256;

pub(crate) fn run(queue: &Queue) -> Result<()> {
    let groupings = [("whole", vec![0, 1]), ("rows", vec![1]), ("columns", vec![0])];
    for scalar in TYPES {
        for name in NAMES {
            let Ok(operator) = Operation { name, ..Operation::default() }.describe(scalar) else {
                continue;
            };
            let mut line = format!("first call, {} {name}", operator.value);
            for (label, axes) in groupings.clone() {
                // A new queue has compiled nothing yet.
                let fresh = Queue::on(queue.device()).wait()?;
                let zeros = RawBuffer::zeros(&fresh, scalar.into(), SHAPE.iter().product())?;
                let operands =
                    Operands::of(zeros.view(&SHAPE, Order::RowMajor)?).by(Grouping::Axes(axes));
                let call = Call::new(operands, Reducing::by(operator.clone()));
                let start = Instant::now();
                match call
                    .download(|_, _: &[u8]| Ok(()))
                    .map_err(Error::from)
                    .and_then(|pending| pending.wait())
                {
                    Err(Error::F64Unsupported) => continue,
                    result => result?,
                }
                line += &format!("\t{label} {:.2} s", start.elapsed().as_secs_f64());
            }
            println!("{line}");
        }
    }

    let counts = Custom::<u32, [u32; WORDS]>::new("counts")
        .functions(&format!("const WORDS = {WORDS}u;"))
        .lift("var counts = Acc(); counts[value % WORDS] = 1u; return counts;")
        .combine("var sum = a; for (var n = 0u; n < WORDS; n++) { sum[n] += b[n]; } return sum;")
        .identity("Acc()")
        .commutative();
    let x = queue.upload(&(0..3 * WORDS as u32).collect::<Vec<_>>())?;
    let start = Instant::now();
    ensure!(x.reduce(counts).wait()? == [3; WORDS], "the counts are wrong");
    println!("first call, an accumulator of 1 KiB\twhole {:.2} s", start.elapsed().as_secs_f64());
    Ok(())
}
