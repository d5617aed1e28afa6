//! Puts a million splats in depth order for each frame, farthest first, as blending needs them. The camera moves,
//! those behind it are left out, and a frame reads nothing back.

use wycl::prelude::*;

const SPLATS: u64 = 1 << 20;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let cloud = "vec3<f32>(vec3(index.lo) * vec3(2654435761u, 2246822519u, 3266489917u) >> vec3(12u)) / 1048576.0";
    let positions = Expression::<[f32; 3]>::new(&queue, cloud).broadcast([SPLATS]).to_device()?;

    // The camera is a plane: its direction, and how far along that it stands.
    let camera = queue.zeros::<[f32; 4]>(1)?;
    let depths = positions.map::<f32>("dot(x, eye.xyz) - eye.w").input("eye", &camera);
    // The length of `order` could be the count of an indirect draw.
    let order = queue.zeros::<u32>(SPLATS)?.first(&queue.zeros(1)?)?;
    let frame = depths.sort().descending().mask("x > 0.0").indices().prepare(&order)?;

    for number in 0..3 {
        let angle = 0.4 * number as f32;
        camera.write(&[[angle.sin(), 0.0, angle.cos(), 0.25]])?;
        frame.run()?;
    }

    // A renderer would draw `order` up to the count. This checks it instead.
    let (depths, order) = (depths.wait()?, order.wait()?);
    assert_eq!(order.len(), depths.iter().filter(|&&depth| depth > 0.0).count());
    assert!(order.is_sorted_by(|&a, &b| depths[a as usize] >= depths[b as usize] - 1e-6));
    println!("{} splats are visible, and the farthest is number {}", order.len(), order[0]);
    Ok(())
}
