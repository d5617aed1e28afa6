//! Puts a million splats in depth order for each frame, farthest first, as blending needs them. The camera moves,
//! those behind it are left out, and a frame reads nothing back.

use glam::{UVec3, Vec3, Vec4};
use wycl::prelude::*;

const SPLATS: u64 = 1 << 20;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let scatter = gpu!(|n: u32| {
        let bits =
            UVec3::splat(n).wrapping_mul(UVec3::new(2_654_435_761, 2_246_822_519, 3_266_489_917));
        (bits >> 12u32).as_vec3() / 1_048_576.0
    });
    let positions = Expression::<u32>::iota(&queue, [SPLATS]).map(scatter).to_device()?;

    // The camera is a plane: its direction, and how far along that it stands.
    let camera = queue.zeros::<Vec4>(1)?;
    let depths =
        positions.zip(&camera).map(gpu!(|(at, eye): (Vec3, Vec4)| at.dot(eye.truncate()) - eye.w));
    // The length of `order` could be the count of an indirect draw.
    let order = queue.zeros::<u32>(SPLATS)?.first(&queue.zeros(1)?)?;
    let frame = depths
        .sort()
        .descending()
        .mask(gpu!(|depth: f32| depth > 0.0))
        .indices()
        .prepare(&order)?;

    for number in 0..3 {
        let angle = 0.4 * number as f32;
        camera.write(&[Vec4::new(angle.sin(), 0.0, angle.cos(), 0.25)])?;
        frame.run()?;
    }

    // A renderer would draw `order` up to the count. This checks it instead.
    let (depths, order) = (depths.wait()?, order.wait()?);
    assert_eq!(order.len(), depths.iter().filter(|&&depth| depth > 0.0).count());
    assert!(order.is_sorted_by(|&a, &b| depths[a as usize] >= depths[b as usize] - 1e-6));
    println!("{} splats are visible, and the farthest is number {}", order.len(), order[0]);
    Ok(())
}
