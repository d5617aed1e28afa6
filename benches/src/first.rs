//! The time of a first call, which is that of compiling its kernels.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::{Error, Order, Plan, Preparing};
use wycl_dyn::{NAMES, Operation, ScalarType};
use wycl_engine::internal::{Call, Grouping, Operands, Tuning};
use wycl_reduce::internal::Reducing;
use wycl_runtime::internal::RawBuffer;

const TYPES: [ScalarType; 5] = {
    use ScalarType::{F16, F32, F64, I64, U8};
    [U8, F16, F32, I64, F64]
};
const ROWS: [u64; 2] = [1 << 10, 1 << 12];
const SHAPE: [u64; 2] = [1024, 100];
/// The words in the largest accumulator that an operator may have.
const WORDS: usize = 256;

/// Prepares a plan of a verb on some floats, into floats of its own.
type Prepare = fn(&Buffer<f32>) -> wycl::Result<Plan>;

fn output(x: &Buffer<f32>, len: u64) -> wycl::Result<Buffer<f32>> {
    x.queue().zeros(len)
}

/// The first five are a frame.
const VERBS: [(&str, Prepare); 11] = [
    ("sum", |x| x.reduce(Sum).prepare(output(x, 1)?)),
    ("scan", |x| x.scan(Sum).prepare(output(x, x.len())?)),
    ("select", |x| x.select("x > 0.5").prepare(output(x, x.len())?)),
    ("argsort", |x| x.argsort().prepare(x.queue().zeros(x.len())?)),
    ("histogram", |x| x.histogram(Bins::even(256, 0.0..=1.0)).prepare(x.queue().zeros(256)?)),
    ("sort", |x| x.sort().prepare(output(x, x.len())?)),
    ("top 40", |x| x.top(40).prepare(output(x, 40)?, x.queue().zeros(40)?)),
    ("median", |x| x.median().prepare(output(x, 1)?)),
    ("softmax", |x| {
        let (rows, out) = (x.view(ROWS)?, output(x, x.len())?.view(ROWS)?);
        let total = rows.reduce(LogSumExp).axis(-1).keepdims();
        rows.map("exp(x - total)").input("total", total).prepare(out)
    }),
    ("layer norm", |x| {
        let (rows, out) = (x.view(ROWS)?, output(x, x.len())?.view(ROWS)?);
        let moments = rows.reduce((Mean, Variance)).axis(-1).keepdims();
        rows.map("(x - moments._0) * inverseSqrt(moments._1)")
            .input("moments", moments)
            .prepare(out)
    }),
    ("sums by key", |x| {
        x.reduce(Sum).by_key(x.queue().zeros::<u32>(x.len())?, 1000).prepare(output(x, 1000)?)
    }),
];

/// Zeros on a new queue, which has compiled nothing yet.
fn fresh_data(queue: &Queue) -> Result<Buffer<f32>> {
    let x = Queue::on(queue.device()).wait()?.zeros(1 << 22)?;
    Tuning::of(queue).impose_on(x.queue());
    x.slice(..1)?.download().wait()?;
    Ok(x)
}

pub(crate) fn run_verbs(queue: &Queue) -> Result<()> {
    for (name, prepare) in VERBS {
        let (x, start) = (fresh_data(queue)?, Instant::now());
        prepare(&x)?.run()?.wait()?;
        let (seconds, pipelines) =
            (start.elapsed().as_secs_f64(), x.queue().usage().pipelines_compiled);
        println!("first call, {name}\t{seconds:.2} s\t{pipelines} pipelines");
    }
    Ok(())
}

/// The caller submits a small plan each millisecond, while the verbs of a frame are prepared.
pub(crate) fn run_in_background(queue: &Queue) -> Result<()> {
    let x = fresh_data(queue)?;
    let (queue, mut longest) = (x.queue(), Duration::ZERO);
    let tick = queue.zeros::<u32>(1024)?.prepare_fill(1)?;
    tick.run()?.wait()?;

    let start = Instant::now();
    let in_background = |&(_, prepare): &(_, Prepare)| {
        let x = x.clone();
        queue.prepare_in_background(move |_| prepare(&x))
    };
    let frame: Vec<_> = VERBS[..5].iter().map(in_background).collect();
    let starting = start.elapsed();
    while !frame.iter().all(Preparing::is_ready) {
        let start = Instant::now();
        tick.run()?;
        longest = longest.max(start.elapsed());
        std::thread::sleep(Duration::from_millis(1));
    }
    let (ready, start) = (start.elapsed(), Instant::now());
    let plans = frame.into_iter().map(Preparing::wait).collect::<wycl::Result<Vec<_>>>()?;
    let event = queue.run(&plans)?;
    let first_run = start.elapsed();
    event.wait()?;
    println!(
        "five verbs in the background\tready after {ready:.1?}\tthe caller is held {starting:.1?} to start them, \
         at most {longest:.1?} meanwhile, and {first_run:.1?} for their first run"
    );
    Ok(())
}

pub(crate) fn run(queue: &Queue, only: &[String]) -> Result<()> {
    let groupings = [("whole", vec![0, 1]), ("rows", vec![1]), ("columns", vec![0])];
    for scalar in TYPES {
        for name in NAMES {
            let Ok(operator) = Operation { name, ..Operation::default() }.describe(scalar) else {
                continue;
            };
            let mut line = format!("first call, {} {name}", operator.value);
            if !only.is_empty() && !only.iter().any(|text| line.contains(text)) {
                continue;
            }
            for (label, axes) in groupings.clone() {
                // A new queue has compiled nothing yet.
                let fresh = Queue::on(queue.device()).wait()?;
                Tuning::of(queue).impose_on(&fresh);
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
