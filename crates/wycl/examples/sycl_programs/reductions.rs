//! Three reductions that every book on SYCL has. To only get their results, `reduce` is shorter and faster.

use wycl::NdItem;
use wycl::prelude::*;

use crate::drawn;

const GROUP: u32 = 32;

pub(crate) fn run(queue: &Queue) -> wycl::Result<()> {
    let host = drawn(9, 5000);
    let numbers = Vec::from_iter(host.iter().map(|share| (1000.0 * share) as u32));

    let total = tree_sum(queue.upload(&numbers)?)?;
    assert_eq!(total, numbers.iter().sum::<u32>());

    let peak = argmax(&queue.upload(&host)?)?;
    assert_eq!(Some(peak), host.iter().copied().zip(0..).reduce(better));

    let multiples = Vec::from_iter(
        numbers[..3 * GROUP as usize].iter().zip(0..).map(|(n, at)| n * (6 + at / GROUP)),
    );
    let divisors = common_divisors(&queue.upload(&multiples)?)?;
    let expected =
        multiples.chunks(GROUP as usize).map(|group| group.iter().copied().fold(0, common_divisor));
    assert_eq!(divisors, Vec::from_iter(expected));

    println!("the sum is {total}, the peak is {peak:?}, and the groups' divisors are {divisors:?}");
    Ok(())
}

/// A tree in workgroup memory leaves one sum for each workgroup, and the next pass adds those.
fn tree_sum(input: Buffer<u32>) -> wycl::Result<u32> {
    if input.len() == 1 {
        return Ok(input.download().wait()?[0]);
    }
    let partials = input.queue().zeros::<u32>(input.len().div_ceil(GROUP.into()))?;
    input.queue().submit(|h| {
        let (input, mut partials, mut scratch) =
            (h.reader(&input), h.writer(&partials), h.local_accessor::<u32>([GROUP]));
        h.parallel_for_nd_range(
            [partials.len() * u64::from(GROUP)],
            [GROUP],
            gpu!(|item: NdItem<1>| {
                let (i, local) = (item.global_id(0), item.local_id(0));
                scratch[local] = if i < input.len() { input[i] } else { 0 };
                let mut stride = item.local_range(0) / 2;
                while stride > 0 {
                    item.group().barrier();
                    if local < stride {
                        scratch[local] += scratch[local + stride];
                    }
                    stride /= 2;
                }
                if local == 0 {
                    partials[item.group_id(0)] = scratch[0];
                }
            }),
        )
    })?;
    tree_sum(partials)
}

/// Of two values with their indices, the greater, or else the earlier.
#[wycl::device]
fn better(a: (f32, u32), b: (f32, u32)) -> (f32, u32) {
    if b.0 > a.0 || (b.0 == a.0 && b.1 < a.1) { b } else { a }
}

/// A reduction variable over tuples, with an operator of one's own.
fn argmax(values: &Buffer<f32>) -> wycl::Result<(f32, u32)> {
    let peak = values.queue().zeros::<(f32, u32)>(1)?;
    let operator = Custom::binary(gpu!(|a: (f32, u32), b: (f32, u32)| better(a, b)))
        .identity(gpu!(|| (f32::NEG_INFINITY, u32::MAX)))
        .commutative();
    values.queue().submit(|h| {
        let (values, peak) = (h.reader(values), h.reducer(&peak, &operator));
        h.parallel_for([values.len()], gpu!(|i: usize| peak.combine((values[i], i as u32))))
    })?;
    Ok(peak.download().wait()?[0])
}

#[wycl::device]
fn common_divisor(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// `reduce_over_group` with a lambda.
fn common_divisors(numbers: &Buffer<u32>) -> wycl::Result<Vec<u32>> {
    let divisors = numbers.queue().zeros::<u32>(numbers.len() / u64::from(GROUP))?;
    numbers.queue().submit(|h| {
        let (numbers, mut divisors) = (h.reader(numbers), h.writer(&divisors));
        h.parallel_for_nd_range(
            [numbers.len()],
            [GROUP],
            gpu!(|item: NdItem<1>| {
                let group = item.group();
                let divisor =
                    group.reduce(numbers[item.global_id(0)], |a: u32, b: u32| common_divisor(a, b));
                if group.leader() {
                    divisors[item.group_id(0)] = divisor;
                }
            }),
        )
    })?;
    divisors.download().wait()
}
