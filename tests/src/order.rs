//! Random programs against a plain model of an in-order queue.

use std::collections::VecDeque;
use std::ops::Range;

use fastrand::Rng;
use wycl::prelude::*;
use wycl::wgpu31::{self, wgpu};
use wycl::{Error, Event, Pending, Result};
use wycl_runtime::internal::wgpu31::{buffer_of, handles};
use wycl_runtime::internal::{Internal, Runtime};

const LEN: usize = 12;
const BUFFERS: usize = 4;
/// The buffer that recorded plans write, which is never replaced.
const RECORDED: usize = 0;

/// A buffer, what it should hold, and whether an error sticks to each element.
struct Modelled {
    buffer: Buffer<u32>,
    values: Vec<u32>,
    bad: Vec<bool>,
}

/// What reading a range should give.
type Expected = Option<Vec<u32>>;

impl Modelled {
    fn new(buffer: Buffer<u32>, content: Expected) -> Self {
        let mut this = Self { buffer, values: vec![0; LEN], bad: vec![false; LEN] };
        this.overwrite(0..LEN, content);
        this
    }

    fn slice(&self, range: &Range<usize>) -> Buffer<u32> {
        self.buffer.slice(range.start as u64..range.end as u64).unwrap()
    }

    fn read(&self, range: &Range<usize>) -> Expected {
        let is_bad = self.bad[range.clone()].contains(&true);
        (!is_bad).then(|| self.values[range.clone()].to_vec())
    }

    fn overwrite(&mut self, range: Range<usize>, content: Expected) {
        self.bad[range.clone()].fill(content.is_none());
        content.inspect(|values| self.values[range].copy_from_slice(values));
    }
}

struct Program<'a> {
    queue: &'a Queue,
    is_adopted: bool,
    seed: u64,
    rng: Rng,
    buffers: Vec<Modelled>,
    events: Vec<(Event, bool)>,
    downloads: Vec<(Pending<Vec<u32>>, Expected)>,
    encoders: VecDeque<(wgpu::CommandEncoder, Range<usize>, Expected)>,
}

impl Program<'_> {
    fn range(&mut self, len: usize) -> Range<usize> {
        let start = self.rng.usize(..=LEN - len);
        start..start + len
    }

    /// Offsets for `count` segments of `LEN` elements, and whether they are good.
    fn offsets(&mut self, count: usize) -> Result<(Buffer<u32>, Option<Vec<u32>>)> {
        let mut offsets: Vec<_> = (0..=count).map(|_| self.rng.u32(..=LEN as u32)).collect();
        offsets.sort_unstable();
        let is_good = self.rng.u8(..3) > 0;
        if !is_good {
            offsets[count] = 9999;
        }
        Ok((self.queue.upload(&offsets)?, is_good.then_some(offsets)))
    }

    /// A call that writes a range of one buffer, from a range of another or the same.
    fn write(&mut self) -> Result<()> {
        let (len, kind) = (self.rng.usize(1..=LEN), self.rng.u8(..6));
        let (from, to, amount) = (self.range(len), self.range(len), self.rng.u32(..1000));
        let source = self.rng.usize(..BUFFERS);
        let target = self.rng.usize(..BUFFERS);
        let (input, output) = (self.buffers[source].slice(&from), self.buffers[target].slice(&to));
        let (event, content) = match kind {
            0 => {
                let values: Vec<_> = (amount..).take(len).collect();
                (output.write(&values)?, Some(values))
            }
            1 => (output.fill(amount)?, Some(vec![amount; len])),
            2 => (output.copy_from(&input)?, self.buffers[source].read(&from)),
            3 => {
                let event = self.queue.submit(|h| {
                    h.read_write("x", &output);
                    h.constant("amount", amount);
                    h.parallel_for([len as u64], "x_store(id.x, 3u * x_load(id.x) + amount);")
                })?;
                let changed = |value: &u32| value.wrapping_mul(3).wrapping_add(amount);
                (event, self.buffers[target].read(&to).map(|old| old.iter().map(changed).collect()))
            }
            4 => {
                let rows = input.view([1, len as u64])?.broadcast([len as u64; 2])?;
                let plan = rows.reduce(WrappingSum).axes([1]).prepare(&output)?;
                (
                    plan.run()?,
                    self.buffers[source].read(&from).map(|values| vec![sum(&values); len]),
                )
            }
            _ => {
                let (offsets, good) = self.offsets(len)?;
                let whole = &self.buffers[source];
                let event =
                    whole.buffer.reduce(WrappingSum).segments(&offsets).write_to(&output)?;
                (
                    event,
                    whole
                        .read(&(0..LEN))
                        .zip(good)
                        .map(|(values, good)| segment_sums(&values, &good)),
                )
            }
        };
        self.events.push((event, content.is_some()));
        self.buffers[target].overwrite(to, content);
        Ok(())
    }

    /// Drops a buffer for a new output, which may get the memory of one dropped before.
    fn replace(&mut self) -> Result<()> {
        let source = &self.buffers[self.rng.usize(..BUFFERS)];
        let copy =
            source.buffer.view([LEN as u64, 1])?.reduce(WrappingSum).axes([1]).to_device()?;
        let copy = Modelled::new(copy.as_buffer()?, source.read(&(0..LEN)));
        self.buffers[self.rng.usize(1..BUFFERS)] = copy;
        Ok(())
    }

    fn record(&mut self) -> Result<()> {
        let len = self.rng.usize(1..=LEN);
        let (to, (offsets, good)) = (self.range(len), self.offsets(len)?);
        let values: Vec<_> = (0..LEN).map(|_| self.rng.u32(..)).collect();
        let sums = self.queue.upload(&values)?.reduce(WrappingSum).segments(&offsets);
        let mut encoder = handles(self.queue).0.create_command_encoder(&Default::default());
        sums.prepare(self.buffers[RECORDED].slice(&to))?.record(&mut encoder)?;
        self.encoders.push_back((encoder, to, good.map(|good| segment_sums(&values, &good))));
        Ok(())
    }

    fn step(&mut self) -> Result<()> {
        match self.rng.u8(..20) {
            0..=1 => self.replace()?,
            2..=5 => {
                let (len, source) = (self.rng.usize(1..=LEN), self.rng.usize(..BUFFERS));
                let range = self.range(len);
                let source = &self.buffers[source];
                self.downloads.push((source.slice(&range).download(), source.read(&range)));
            }
            6 => self.observe(),
            7 => self.queue.clone().batch(|| (0..4).try_for_each(|_| self.write()))?,
            8 if self.is_adopted => self.record()?,
            9 => {
                if let Some((encoder, range, content)) = self.encoders.pop_front() {
                    handles(self.queue).1.submit([encoder.finish()]);
                    self.buffers[RECORDED].overwrite(range, content);
                }
            }
            _ => self.write()?,
        }
        Ok(())
    }

    /// Waits for some results, the latest first, by blocking or not. The others are dropped.
    fn observe(&mut self) {
        let (seed, blocks) = (self.seed, self.rng.bool());
        let is_late = |error: Error| {
            assert!(matches!(error, Error::InvalidOffsets { .. }), "seed {seed}: {error}")
        };
        for (download, expected) in self.downloads.drain(..).rev().filter(|_| self.rng.u8(..8) > 0)
        {
            let found = if blocks { download.wait() } else { pollster::block_on(download) };
            assert_eq!(found.map_err(is_late).ok(), expected, "seed {seed}");
        }
        for (event, is_good) in self.events.drain(..).rev().filter(|_| self.rng.u8(..4) == 0) {
            let outcome =
                if blocks { event.wait() } else { pollster::block_on(event.into_future()) };
            assert_eq!(outcome.map_err(is_late).is_ok(), is_good, "seed {seed}");
        }
    }
}

fn sum(values: &[u32]) -> u32 {
    values.iter().fold(0, |sum, &value| sum.wrapping_add(value))
}

fn segment_sums(values: &[u32], offsets: &[u32]) -> Vec<u32> {
    offsets.windows(2).map(|ends| sum(&values[ends[0] as usize..ends[1] as usize])).collect()
}

fn run(queue: &Queue, is_adopted: bool, seed: u64) -> Result<()> {
    let zeros = |_| Ok(Modelled::new(queue.zeros(LEN as u64)?, Some(vec![0; LEN])));
    let buffers = (0..BUFFERS).map(zeros).collect::<Result<_>>()?;
    let (rng, events, downloads, encoders) =
        (Rng::with_seed(seed), vec![], vec![], VecDeque::new());
    let mut program =
        Program { queue, is_adopted, seed, rng, buffers, events, downloads, encoders };
    (0..150).try_for_each(|_| program.step())?;
    program.observe();
    Ok(())
}

#[test]
fn random_programs_on_three_threads_match_the_model() -> Result<()> {
    let opened = Queue::new().wait()?;
    let adopted = wgpu31::adopt(handles(&opened).0, handles(&opened).1)?;
    for (queue, is_adopted) in [(&opened, false), (&adopted, true)] {
        std::thread::scope(|scope| {
            for thread in 0..3 {
                scope.spawn(move || {
                    (0..8).for_each(|n| run(queue, is_adopted, 8 * thread + n).unwrap())
                });
            }
        });
    }
    Ok(())
}

/// Another queue on the same device watches, so that the first is never called again.
#[test]
fn work_starts_without_a_further_call() -> Result<()> {
    let opened = Queue::new().wait()?;
    let watcher = wgpu31::adopt(handles(&opened).0, handles(&opened).1)?;
    let (x, flag) = (opened.zeros::<f32>(1 << 22)?, opened.zeros::<u32>(1)?);
    let flags_buffer = buffer_of(&flag.raw().storage);
    let seen = wgpu31::wrap::<u32>(&watcher, flags_buffer, wgpu31::Layout::new(1))?;
    let comes_to_be = |value| {
        (0..20_000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            seen.download().wait() == Ok(vec![value])
        })
    };
    for round in 1..=3 {
        // This keeps the device busy, so that the fill joins a batch.
        x.reduce(Variance).to_device()?;
        flag.fill(round)?;
        assert!(comes_to_be(round));
    }
    // Another thread's open batch does not hold it up.
    opened.batch(|| {
        x.fill(0.0)?;
        std::thread::scope(|scope| scope.spawn(|| flag.fill(4)).join().unwrap())?;
        assert!(comes_to_be(4));
        Ok(())
    })
}

/// wgpu runs each callback within one of wycl's submissions, of which the long batch has several.
#[test]
fn the_owners_callbacks_may_call_wycl_and_wait() -> Result<()> {
    let opened = Queue::new().wait()?;
    let (device, their_queue) = handles(&opened);
    let queue = wgpu31::adopt(device, their_queue)?;
    let (x, y) = (queue.upload(&[1u32, 2, 3])?, queue.zeros::<u32>(1)?);
    for calls in [1, 100] {
        let (sender, receiver) = std::sync::mpsc::channel();
        queue.batch(|| {
            (1..=calls).try_for_each(|n| set_with_large_constants(&y, n))?;
            let (x, y) = (x.clone(), y.clone());
            their_queue.on_submitted_work_done(move || {
                sender.send((x.reduce(Sum).wait(), y.download().wait())).unwrap();
            });
            Ok(())
        })?;
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        assert_eq!(receiver.recv().unwrap(), (Ok(6), Ok(vec![calls])));
    }
    Ok(())
}

/// wgpu runs the callback within the first submission of the long call, between its fault and the note of that.
#[test]
fn a_recorded_plan_within_a_long_call_leaves_it_its_error() -> Result<()> {
    let opened = Queue::new().wait()?;
    let (device, their_queue) = handles(&opened);
    let queue = wgpu31::adopt(device, their_queue)?;
    queue.tune_for(wycl::DeviceKind::IntegratedGpu);
    let (x, flag) = (queue.upload(&[1u32, 2])?, queue.zeros::<u32>(1)?);
    let mut indices = vec![0u32; 5000];
    indices[7] = 2;
    let taken = x.take(queue.upload(&indices)?).scan(WrappingSum).reshape([5000, 1]);
    let pairs = taken.zip(queue.zeros::<u32>(5000)?).map::<u32>("x._0 + x._1");
    let long = pairs.reduce(WrappingSum).prepare(queue.zeros::<u32>(1)?)?;
    // This compiles it.
    assert_eq!(long.run()?.wait(), Err(Error::InvalidIndex { position: 7 }));

    let mut encoder = device.create_command_encoder(&Default::default());
    flag.prepare_fill(1)?.record(&mut encoder)?;
    let (frame, own) = (encoder.finish(), their_queue.clone());
    their_queue.on_submitted_work_done(move || _ = own.submit([frame]));
    assert_eq!(long.run()?.wait(), Err(Error::InvalidIndex { position: 7 }));
    assert_eq!(flag.download().wait()?, [1]);
    Ok(())
}

/// wgpu runs the owner's callback ahead of those that tell wycl that its results have arrived.
#[test]
fn the_owners_callbacks_may_wait_for_earlier_results() -> Result<()> {
    let opened = Queue::new().wait()?;
    let (device, their_queue) = handles(&opened);
    let queue = wgpu31::adopt(device, their_queue)?;
    let (x, offsets) = (queue.upload(&vec![1u32; 1 << 22])?, queue.upload(&[0u32, 1 << 22])?);
    let (usage, label) = (wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST, None);
    let theirs = device.create_buffer(&wgpu::BufferDescriptor {
        label,
        size: 4,
        usage,
        mapped_at_creation: false,
    });
    let (sender, receiver) = std::sync::mpsc::channel();
    let sums = x.reduce(Sum).segments(&offsets);
    let (checked, earlier) = queue.batch(|| Ok((sums.to_device()?, x.reduce(Sum).to_host())))?;
    theirs.map_async(wgpu::MapMode::Read, .., move |_| {
        sender.send((earlier.wait(), checked.reduce(Max).wait())).unwrap();
    });
    let device = device.clone();
    std::thread::spawn(move || device.poll(wgpu::PollType::wait_indefinitely()));
    let outcome = receiver.recv_timeout(std::time::Duration::from_secs(100));
    assert_eq!(outcome, Ok((Ok(1 << 22), Ok(1 << 22))));
    Ok(())
}

fn set_with_large_constants(y: &Buffer<u32>, value: u32) -> Result<()> {
    let event = y.queue().submit(|h| {
        h.read_write("y", y);
        (0..24).for_each(|n| h.constant(&format!("values{n}"), [value; 32]));
        h.single_task("y[0] = values0[31];")
    });
    event.map(drop)
}
