//! lampshade's rates for work that wycl-bench times, as lines of `lampshade<TAB>work<TAB>GB/s`. Its own context asks for
//! sub-groups, and what is made from that takes the fastest path that the adapter has.

use anyhow::{Result, ensure};
use lampshade::{Context, KeyValue, KeyValueSorter, Scanner};
use wycl::wgpu30::wgpu::{self, util::DeviceExt};
use wycl_runtime::internal::block_on;

use crate::data::{random_bits, uniform};
use crate::one_pass::about;
use crate::timing::rate;

/// Prints the rate of `count` calls of `record` in a row, each from a buffer with the `input` to another.
fn report(
    Context { device, queue, .. }: &Context,
    work: &str,
    (input, count): (&[u8], u64),
    mut record: impl FnMut(
        &mut wgpu::CommandEncoder,
        [&wgpu::Buffer; 2],
    ) -> Result<(), lampshade::Error>,
) -> Result<()> {
    let usage =
        wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    let descriptor = wgpu::util::BufferInitDescriptor { label: None, contents: input, usage };
    let buffers = [(); 2].map(|()| device.create_buffer_init(&descriptor));
    let rate = rate(input.len() as u64 * count, || {
        let mut encoder = device.create_command_encoder(&Default::default());
        (0..count).try_for_each(|_| record(&mut encoder, buffers.each_ref()))?;
        queue.submit([encoder.finish()]);
        Ok(device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?)
    })?;
    println!("lampshade\t{work}\t{rate:.4}");
    Ok(())
}

/// Leaves out work of more than `most_len` elements.
pub(crate) fn run(most_len: u64) -> Result<()> {
    let context = &block_on(Context::init())?;
    let has_sub_groups = context.device.features().contains(wgpu::Features::SUBGROUP);
    eprintln!("lampshade on {}, with sub-groups: {has_sub_groups}", context.adapter_info.name);

    let mut sorter = KeyValueSorter::from_context(context);
    let sizes = [20, 22, 24, 26]
        .into_iter()
        .flat_map(|power| [("", power, 1 << power), ("about ", power, about(power))]);
    for (roughly, power, len) in sizes.filter(|&(.., len)| len <= most_len) {
        let pairs =
            Vec::from_iter((0..len).map(|n| KeyValue::new(random_bits(n) as u32, n as u32)));
        let sorted = block_on(sorter.sort(&pairs))?;
        let is_right = sorted.is_sorted_by(|a, b| (a.key, a.value) < (b.key, b.value))
            && sorted.iter().all(|pair| pairs[pair.value as usize] == *pair);
        ensure!(is_right && sorted.len() == pairs.len(), "lampshade's sort is wrong");
        let input = (bytemuck::cast_slice(&pairs), if 8 * len < 1 << 27 { 64 } else { 8 });
        report(
            context,
            &format!("sort of {roughly}2^{power} pairs"),
            input,
            |encoder, [from, to]| sorter.record_sort(encoder, from, to, len as u32),
        )?;
    }

    let (mut scanner, words) = (
        Scanner::from_context(context),
        Vec::from_iter((0..most_len).map(|n| uniform(n).to_bits())),
    );
    let total = words.iter().fold(0u32, |sum, word| sum.wrapping_add(*word));
    ensure!(block_on(scanner.scan(&words))?.last() == Some(&total), "lampshade's scan is wrong");
    report(
        context,
        "scan of wrapping u32",
        (bytemuck::cast_slice(&words), 16),
        |encoder, [from, to]| scanner.record_scan(encoder, from, to, most_len as u32),
    )
}
