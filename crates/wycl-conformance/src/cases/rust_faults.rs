//! What goes wrong in kernels in Rust, on the device and before that.

use wycl::prelude::*;
use wycl::{DeviceKind, Error, Handler, Launch, NdItem, WithLength};

use super::iota;
use crate::harness::{Bench, Checked, Failure, ensure_same};

cases! {
    an_index_out_of_range_touches_nothing,
    a_range_past_an_accessor_panics,
    a_strip_past_an_accessor_panics,
    a_panic_ends_loops_with_barriers,
    a_panic_in_an_operator_ends_loops,
    a_missed_barrier_is_an_error,
    a_missed_sub_group_algorithm_panics,
    accessors_stay_in_their_command_group,
    are_refused_by_their_names,
}

/// Whether `error` is a panic on that `line` of this file.
fn is_panic(error: &Error, wanted: u32, words: &str) -> bool {
    matches!(error, Error::Panicked { file, line, cause } if *file == file!() && *line == wanted && cause.contains(words))
}

async fn an_index_out_of_range_touches_nothing(bench: &Bench) -> Checked {
    let (queue, before) = (&bench.portable, iota(48, |n| n + 100));
    let (all, counts, job) =
        (queue.upload(&before)?, queue.upload(&before)?, queue.zeros::<(u32, u32)>(1)?);
    // Every second element of the middle third, and a square in that of the other buffer.
    let (sparse, square) =
        (all.view([16, 3])?.slice(0, 5..9)?.slice(1, ..2)?, counts.slice(16..20)?.view([2, 2])?);
    let short = queue.upload(&[1u32, 2, 3, 4])?.first(&queue.upload(&[2])?)?;
    let first = line!() + 11;
    let plan = queue.prepare(|h| {
        let (job, short, mut sparse, square) =
            (h.reader(&job), h.reader(&short), h.writer(&sparse), h.atomic_accessor(&square));
        let mut tile = h.local_accessor::<u32>([3]);
        h.parallel_for_nd_range(
            [1],
            [1],
            gpu!(|item: NdItem<1>| {
                let n = job[0].1 as usize;
                match job[0].0 {
                    0 => sparse[n] = 0,
                    1 => sparse[[0, n]] = 0,
                    2 => sparse[[n, 1]] += 1,
                    3 => sparse[0] = short[n],
                    4 => square[n].store(0),
                    5 => square[[0, n]].store(0),
                    6 => tile[n] = 0,
                    7 => sparse[1..n].fill(0),
                    8 => sparse[0] = item.local_id(n) as u32,
                    _ => sparse[n * n] = 0,
                }
            }),
        )
    })?;
    for (which, bad) in (0..).zip([8, 2, u32::MAX, 2, 4, 2, 3, 9, 1, 1 << 16]) {
        job.write(&[(which, bad)])?;
        plan.run()?;
        ensure_error!(sparse.download().await, error if is_panic(error, first + which, if which == 9 { "32 bits" } else { "out of bounds" }));
        // New values take the error off the accessors' own elements, and all others must be as they were.
        Expression::of(queue, 0u32).broadcast([4, 2]).write_to(&sparse)?;
        counts.slice(16..20)?.fill(0)?;
        let kept =
            |is_inside: fn(u32) -> bool| iota(48, |n| if is_inside(n) { 0 } else { n + 100 });
        ensure_same(
            &all.download().await?,
            &kept(|n| (15..27).contains(&n) && n % 3 < 2),
            "beside a view",
        )?;
        ensure_same(&counts.download().await?, &kept(|n| (16..20).contains(&n)), "beside atomics")?;
    }
    Ok(())
}

/// The host checks these indices where it can, and must leave them to the device where it cannot.
const MARKING_LINE: u32 = line!() + 4;

#[wycl::device]
fn mark(marks: &mut wycl::TableMut<u32>, (place, by): (usize, u32)) {
    marks[place + 1] += by;
}

/// The host makes these checks, where they hold for the whole range.
async fn a_strip_past_an_accessor_panics(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    for len in [16, 15] {
        let all = queue.zeros::<u32>(20)?;
        let marks = all.slice(..len)?;
        queue.submit(|h| {
            let mut marks = h.writer(&marks);
            h.parallel_for(
                [5],
                gpu!(|i: usize| for k in 0..3 {
                    mark(&mut marks, (3 * i + k, 7 + k as u32))
                }),
            )
        })?;
        match len {
            16 => ensure_eq!(
                marks.download().await?,
                iota(16, |n| if n > 0 { 7 + (n - 1) % 3 } else { 0 })
            ),
            _ => {
                ensure_error!(marks.download().await, error if is_panic(error, MARKING_LINE, "out of bounds"));
            }
        }
        marks.fill(0)?;
        ensure_eq!(all.download().await?, [0; 20]);
    }
    Ok(())
}

async fn a_range_past_an_accessor_panics(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(40, |n| n * n));
    let (x, out) = (queue.upload(&host)?.view([5, 8])?, queue.zeros::<u32>(64)?);
    let (steps, line) = (out.slice(..35)?.view([5, 7])?, line!() + 6);
    for range in [[5, 7], [5, 8], [6, 7], [4, 6]] {
        queue.submit(|h| {
            let (x, mut steps) = (h.reader(&x), h.writer(&steps));
            h.parallel_for(
                range,
                gpu!(|[r, c]: [usize; 2]| steps[[r, c]] = x[[r, c + 1]] - x[[r, c]]),
            )
        })?;
        if range[0] > 5 || range[1] > 7 {
            ensure_error!(steps.download().await, error if is_panic(error, line, "out of bounds"));
        } else {
            let step = |n: u32| {
                u32::from(u64::from(n / 7) < range[0] && u64::from(n % 7) < range[1])
                    * (2 * (n / 7 * 8 + n % 7) + 1)
            };
            ensure_same(&steps.download().await?, &iota(35, step), "steps")?;
        }
        ensure_eq!(out.slice(35..)?.download().await?, [0; 29]);
        out.fill(0)?;
    }
    Ok(())
}

/// Only some invocations panic. The loop would never end, and none may leave it without the others.
async fn a_panic_ends_loops_with_barriers(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.portable, bench.portable.zeros::<u32>(16)?);
    let line = line!() + 11;
    for goal in [6u32, 7] {
        queue.submit(|h| {
            let mut out = h.writer(&out);
            h.parallel_for_nd_range(
                [16],
                [8],
                gpu!(|item: NdItem<1>| {
                    let mut even = 0;
                    while even != goal {
                        if even > 20 && item.local_id(0) == 3 {
                            panic!("it has gone past")
                        }
                        item.group().barrier();
                        even += 2;
                    }
                    out[item.global_id(0)] = even;
                }),
            )
        })?;
        if goal == 6 {
            ensure_eq!(out.download().await?, [6; 16]);
        } else {
            ensure_error!(out.download().await, error if is_panic(error, line, "gone past"));
        }
    }
    Ok(())
}

async fn a_panic_in_an_operator_ends_loops(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.portable, bench.portable.zeros::<u32>(8)?);
    let line = line!() + 8;
    queue.submit(|h| {
        let mut out = h.writer(&out);
        h.parallel_for_nd_range(
            [8],
            [8],
            gpu!(|item: NdItem<1>| {
                loop {
                    out[item.local_id(0)] = item.group().reduce(0, |a: u32, b: u32| a / b);
                }
            }),
        )
    })?;
    ensure_error!(out.download().await, error if is_panic(error, line, "divide by zero"));
    Ok(())
}

#[wycl::device]
fn copy_into(place: &mut usize, value: usize) {
    *place = value;
}

async fn a_missed_barrier_is_an_error(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.portable, bench.portable.zeros::<u64>(128)?);
    // Browsers and FXC refuse this whatever `n` is. A GPU need not come back from a barrier that some miss.
    if queue.device().kind() != DeviceKind::Cpu || queue.device().backend() != "vulkan" {
        return Ok(());
    }
    for n in [64, 70] {
        queue.submit(|h| {
            let mut out = h.writer(&out);
            h.parallel_for_nd_range(
                [128],
                [64],
                gpu!(|item: NdItem<1>| {
                    let mut i = 0;
                    copy_into(&mut i, item.global_id(0));
                    if i < n {
                        out[i] = item.group().reduce(1u32, Sum);
                    }
                }),
            )
        })?;
        if n == 64 {
            ensure_eq!(out.download().await?, [[64; 64], [0; 64]].concat());
        } else {
            ensure_error!(out.download().await, Error::Shader { message, .. } if message.contains("only some"));
        }
    }
    // These vary though their arguments do not.
    let conditions: [CommandGroup<'_>; 2] = [
        &|h| {
            let mut out = h.writer(&out);
            let kernel = gpu!(|item: NdItem<1>| {
                if item.group().inclusive_scan(1u32, WrappingSum) <= 20 {
                    out[0] = item.group().reduce(1u32, Sum);
                }
            });
            h.parallel_for_nd_range([64], [64], kernel)
        },
        &|h| {
            let (mut out, flag) = (h.writer(&out), h.local_atomic_accessor::<u32>([1]));
            let kernel = gpu!(|item: NdItem<1>| {
                flag[0].store(0);
                item.group().barrier();
                let seen = flag[0].load();
                flag[0].store(1);
                if seen == 0 {
                    out[0] = item.group().reduce(1u32, Sum);
                }
            });
            h.parallel_for_nd_range([64], [64], kernel)
        },
    ];
    for kernel in conditions {
        out.fill(0)?;
        queue.submit(kernel)?;
        ensure_error!(out.download().await, Error::Shader { message, .. } if message.contains("only some"));
    }
    Ok(())
}

async fn a_missed_sub_group_algorithm_panics(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.native, bench.native.zeros::<u32>(8)?);
    if !queue.capabilities().sub_groups {
        return Err(Failure::Lacks("sub-groups"));
    }
    let line = line!() + 8;
    queue.submit(|h| {
        let mut out = h.writer(&out);
        h.parallel_for_nd_range(
            [8],
            [8],
            gpu!(|item: NdItem<1>| {
                if item.local_id(0) < 5 {
                    out[item.local_id(0)] = item.sub_group().reduce(1u32, WrappingSum);
                }
            }),
        )
    })?;
    ensure_error!(out.download().await, error if is_panic(error, line, "only some"));
    Ok(())
}

async fn accessors_stay_in_their_command_group(bench: &Bench) -> Checked {
    let (queue, other) = (&bench.portable, &bench.native);
    let (x, mut escaped) = (queue.upload(&[3u32, 4])?, None);
    queue.submit(|h| {
        escaped = Some(h.reader(&x));
        h.single_task("")
    })?;
    let Some(old) = escaped else { return Ok(()) };
    let says = |cause: &str, words: &str| cause.contains(words) && cause.contains(file!());
    for queue in [queue, other] {
        let y = queue.zeros::<u32>(2)?;
        let again = queue.submit(|h| {
            let mut y = h.writer(&y);
            h.parallel_for([2], gpu!(|i: usize| y[i] = old[i]))
        });
        ensure_error!(again, Error::InvalidArgument { cause, .. } if says(cause, "another command group"));
    }
    ensure_error!(x.map(gpu!(|x: u32| x + old[0])).await, Error::InvalidArgument { cause, .. } if says(cause, "`old` is an accessor"));
    let elsewhere = other.submit(|h| {
        let mut x = h.writer(&x);
        h.single_task(gpu!(|| x[0] = 0))
    });
    ensure_error!(elsewhere, Error::WrongDevice);
    ensure_eq!(x.download().await?, [3, 4]);
    Ok(())
}

type CommandGroup<'a> = &'a dyn Fn(&mut Handler) -> Launch;

async fn are_refused_by_their_names(bench: &Bench) -> Checked {
    let (queue, x) = (&bench.portable, bench.portable.upload(&iota(6, |n| n))?);
    let (turned, repeated) = (x.view([2, 3])?.transpose(), x.view([6])?.broadcast([2, 6])?);
    let refusals: [(CommandGroup<'_>, &str); 4] = [
        (&|h| h.single_task(gpu!(|| assert!(x[0] == 0))), "`h.reader(&x)`"),
        (
            &|h| {
                let mut flat = h.writer(&x);
                h.single_task(gpu!(|| flat[[0, 0]] = 1))
            },
            "`flat` is taken to have the rank 2",
        ),
        (
            &|h| {
                let turned = h.reader(&turned);
                h.parallel_for_nd_range(
                    [1],
                    [1],
                    gpu!(|item: NdItem<1>| assert!(item.group().joint_reduce(&turned, Max) == 5)),
                )
            },
            "evenly spaced",
        ),
        (
            &|h| {
                let x = h.reader(&x);
                h.parallel_for_nd_range(
                    [1],
                    [1],
                    gpu!(|item: NdItem<1>| assert!(
                        item.group().reduce(1, |a: u32, b: u32| a + b + x[0]) == 1
                    )),
                )
            },
            "uses an accessor",
        ),
    ];
    for (kernel, words) in refusals {
        ensure_error!(queue.submit(kernel), Error::InvalidArgument { cause, .. } if cause.contains(words) && cause.contains(file!()));
    }
    let aliased = queue.submit(|h| {
        let (from, mut to) = (h.reader(&x), h.writer(&turned));
        h.parallel_for([6], gpu!(|i: usize| to[i] = from[i]))
    });
    ensure_error!(aliased, Error::Aliased { first, second } if first == "from" && second == "to");
    let second = x.slice(1..2)?;
    let twice = queue.submit(|h| {
        let (low, high) = (h.reducer(&second, Min), h.reducer(&second, Max));
        h.single_task(gpu!(|| {
            low.combine(1u32);
            high.combine(2u32);
        }))
    });
    ensure_error!(twice, Error::Aliased { first, second } if first == "low" && second == "high");
    let overlapping = queue.submit(|h| {
        let mut x = h.writer(&repeated);
        h.single_task(gpu!(|| x[0] = 1))
    });
    ensure_error!(overlapping, Error::OverlappingOutput { .. });
    let with_tile = |shape: [u32; 2], local: Option<u32>| {
        queue.submit(|h| {
            let mut tile = h.local_accessor::<u32>(shape);
            match local {
                Some(local) => {
                    h.parallel_for_nd_range([8], [local], gpu!(|_: NdItem<1>| tile[0] = 1))
                }
                None => h.parallel_for([8], gpu!(|_: usize| tile[0] = 1)),
            }
        })
    };
    for local in [None, Some(0), Some(3)] {
        ensure_error!(with_tile([2, 2], local), Error::InvalidRange { .. });
    }
    for side in [100, 1 << 20] {
        ensure_error!(with_tile([side; 2], Some(8)), Error::LimitExceeded { .. });
    }
    ensure_eq!(x.download().await?, iota(6, |n| n));
    Ok(())
}
