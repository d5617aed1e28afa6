//! Breadth-first search. Each level's kernel lists the next level's vertices, and takes its own range from the device.

use std::collections::VecDeque;

use wycl::prelude::*;

use crate::drawn;

const VERTICES: usize = 600;
const UNSEEN: u32 = u32::MAX;

/// Where the edges of `vertex` start and end.
#[wycl::device]
fn edges_of(offsets: &[u32], vertex: u32) -> (usize, usize) {
    (offsets[vertex as usize] as usize, offsets[vertex as usize + 1] as usize)
}

pub(crate) fn run(queue: &Queue) -> wycl::Result<()> {
    // Each vertex has two or three edges.
    let offsets = Vec::from_iter((0..=VERTICES as u32).map(|vertex| vertex * 5 / 2 + vertex % 2));
    let targets = drawn(7, offsets[VERTICES] as usize);
    let targets = Vec::from_iter(targets.iter().map(|share| (share * VERTICES as f32) as u32));
    let mut expected = vec![UNSEEN; VERTICES];
    expected[0] = 0;

    let (graph, levels) =
        ([queue.upload(&offsets)?, queue.upload(&targets)?], queue.upload(&expected)?);
    let (mut frontier, mut next) =
        (queue.zeros::<u32>(VERTICES as u64)?, queue.zeros::<u32>(VERTICES as u64)?);
    let (mut count, mut next_count) = (queue.upload(&[1u32])?, queue.zeros::<u32>(1)?);
    let mut level = 0;
    while count.download().wait()? != [0] {
        // The host looks only now and then, since a level after the last does nothing.
        for _ in 0..4 {
            level += 1;
            next_count.fill(0)?;
            queue.submit(|h| {
                let (offsets, targets, frontier) =
                    (h.reader(&graph[0]), h.reader(&graph[1]), h.reader(&frontier));
                let (levels, mut next, next_count) =
                    (h.atomic_accessor(&levels), h.writer(&next), h.atomic_accessor(&next_count));
                let kernel = gpu!(|i: usize| {
                    let (start, end) = edges_of(&offsets, frontier[i]);
                    for &target in &targets[start..end] {
                        if levels[target as usize].compare_exchange(UNSEEN, level) == UNSEEN {
                            next[next_count[0].fetch_add(1) as usize] = target;
                        }
                    }
                });
                h.parallel_for([frontier.len()], kernel).range_from(&count)
            })?;
            (frontier, next, count, next_count) = (next, frontier, next_count, count);
        }
    }

    let mut waiting = VecDeque::from([0]);
    while let Some(vertex) = waiting.pop_front() {
        let (start, end) = edges_of(&offsets, vertex);
        for &target in &targets[start..end] {
            if expected[target as usize] == UNSEEN {
                expected[target as usize] = expected[vertex as usize] + 1;
                waiting.push_back(target);
            }
        }
    }
    assert_eq!(levels.download().wait()?, expected);
    let reached = expected.iter().filter(|&&level| level != UNSEEN).count();
    assert!(reached > VERTICES / 2);
    println!("the search reached {reached} of {VERTICES} vertices");
    Ok(())
}
