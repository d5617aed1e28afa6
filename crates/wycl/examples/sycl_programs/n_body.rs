//! Bodies that pull each other, a tile at a time through workgroup memory.

use glam::Vec3;
use wycl::NdItem;
use wycl::prelude::*;

use crate::{assert_near, drawn};

const LEN: u64 = 256;
const TILE: u32 = 64;
const STEPS: usize = 3;
const SOFTENING: f32 = 0.01;

#[derive(Clone, Copy, Element)]
struct Body {
    place: Vec3,
    mass: f32,
    speed: Vec3,
    acceleration: Vec3,
}

#[wycl::device]
fn pull(on: Vec3, by: Vec3, mass: f32) -> Vec3 {
    let gap = by - on;
    let nearness = (gap.length_squared() + SOFTENING).sqrt().recip();
    gap * (mass * nearness * nearness * nearness)
}

#[wycl::device]
impl Body {
    fn advance(&mut self, dt: f32) {
        self.speed += dt * self.acceleration;
        self.place += dt * self.speed;
    }

    fn energy(&self) -> f32 {
        0.5 * self.mass * self.speed.length_squared()
    }
}

pub(crate) fn run(queue: &Queue) -> wycl::Result<()> {
    let at_rest = |&[x, y, z, mass]: &[f32; 4]| Body {
        place: Vec3::new(x, y, z),
        mass,
        speed: Vec3::ZERO,
        acceleration: Vec3::ZERO,
    };
    let mut host = Vec::from_iter(drawn(1, 4 * LEN as usize).as_chunks().0.iter().map(at_rest));
    let (bodies, energy, dt) = (queue.upload(&host)?, queue.zeros::<f32>(1)?, 0.001);

    for _ in 0..STEPS {
        queue.submit(|h| {
            let (mut p, mut tile) = (h.writer(&bodies), h.local_accessor::<(Vec3, f32)>([TILE]));
            h.parallel_for_nd_range(
                [LEN],
                [TILE],
                gpu!(|item: NdItem<1>| {
                    let (i, local) = (item.global_id(0), item.local_id(0));
                    let place = p[i].place;
                    let mut sum = Vec3::ZERO;
                    for first in (0..p.len()).step_by(tile.len()) {
                        tile[local] = (p[first + local].place, p[first + local].mass);
                        item.group().barrier();
                        for &(other, mass) in tile.iter() {
                            sum += pull(place, other, mass);
                        }
                        item.group().barrier();
                    }
                    // Other workgroups still read this body's place, which the store leaves alone.
                    p[i].acceleration = sum;
                }),
            )
        })?;
        queue.submit(|h| {
            let (p, energy) = (h.writer(&bodies), h.reducer(&energy, Sum));
            h.parallel_for(
                [LEN],
                gpu!(|i: usize| {
                    p[i].advance(dt);
                    energy.combine(p[i].energy());
                }),
            )
        })?;
    }

    for _ in 0..STEPS {
        let before = host.clone();
        for body in &mut host {
            body.acceleration = before.iter().map(|by| pull(body.place, by.place, by.mass)).sum();
            body.advance(dt);
        }
    }
    for (found, expected) in bodies.download().wait()?.iter().zip(&host) {
        assert!(
            found.place.abs_diff_eq(expected.place, 1e-5)
                && found.speed.abs_diff_eq(expected.speed, 1e-3)
        );
    }
    let energy = energy.download().wait()?[0];
    assert_near(energy, host.iter().map(Body::energy).sum(), 1e-4);
    println!("after {STEPS} steps the bodies have the energy {energy:.3}");
    Ok(())
}
