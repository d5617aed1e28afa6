//! Each frame, finds the bounding box of a buffer and the mean log-luminance of what a camera has
//! drawn. Both run on Bevy's own device, in Bevy's own encoder. It needs no window.

mod scene;

use bevy::core_pipeline::schedule::camera_driver;
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{
    RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue,
};
use bevy::render::storage::GpuShaderBuffer;
use bevy::render::texture::GpuImage;
use bevy::render::{Render, RenderApp, RenderSystems};
use scene::{POINTS, Stage};
use wycl::prelude::*;
use wycl::wgpu30::{self, Layout};

/// The work of one frame, and where its results go.
#[derive(Resource)]
struct Statistics {
    plan: wycl::Plan,
    bounds: Buffer<([f32; 3], [f32; 3])>,
    log_luminance: Buffer<f32>,
}

/// Runs until Bevy has put the buffer and the image on the device.
fn prepare(
    mut commands: Commands,
    (device, their_queue): (Res<RenderDevice>, Res<RenderQueue>),
    (buffers, images): (Res<RenderAssets<GpuShaderBuffer>>, Res<RenderAssets<GpuImage>>),
    stage: Res<Stage>,
) -> Result {
    let (Some(points), Some(target)) = (buffers.get(&stage.points), images.get(&stage.target))
    else {
        return Ok(());
    };
    let queue = wgpu30::adopt(device.wgpu_device(), &their_queue)?;
    let (bounds, log_luminance) = (queue.zeros(1)?, queue.zeros(1)?);

    let find_bounds = wgpu30::wrap::<[f32; 3]>(&queue, &points.buffer, Layout::new(POINTS))?
        .reduce((Min, Max))
        .prepare(&bounds)?;
    let measure_light = wgpu30::texture::<[f32; 4]>(&queue, &target.texture)?
        .map::<f32>("log2(exposure * max(dot(x.rgb, vec3(0.2126, 0.7152, 0.0722)), 1e-4))")
        .constant("exposure", 1.0f32)
        .reduce(Mean)
        .prepare(&log_luminance)?;

    let plan = queue.join([&find_bounds, &measure_light])?;
    commands.insert_resource(Statistics { plan, bounds, log_luminance });
    Ok(())
}

/// Runs after the cameras have drawn.
fn record(
    mut context: RenderContext,
    mut statistics: ResMut<Statistics>,
    stage: Res<Stage>,
) -> Result {
    statistics.plan.set_constant("exposure", stage.exposure)?;
    Ok(statistics.plan.record(context.command_encoder())?)
}

fn main() -> Result {
    let mut app = scene::headless_app();
    let is_ready = resource_exists::<Statistics>;
    app.sub_app_mut(RenderApp)
        .add_systems(Render, prepare.in_set(RenderSystems::PrepareBindGroups).run_if(not(is_ready)))
        .add_systems(
            RenderGraph,
            record.in_set(RenderGraphSystems::Render).after(camera_driver).run_if(is_ready),
        );
    app.finish();
    app.cleanup();

    for frame in 0..16 {
        app.update();
        if frame < scene::LOADING_FRAMES {
            continue;
        }
        // A renderer would hand these buffers to its next pass. Here they are read, to be checked.
        let world = app.sub_app(RenderApp).world();
        let (statistics, stage) = (world.resource::<Statistics>(), world.resource::<Stage>());
        let (low, high) = statistics.bounds.download().wait()?[0];
        let log_luminance = statistics.log_luminance.download().wait()?[0];
        println!("frame {frame}: {low:.2?} to {high:.2?}, log-luminance {log_luminance:.4}");
        assert_eq!([low, high], stage.bounds_on_host());
        assert!((log_luminance - stage.log_luminance_on_host()).abs() < 1e-3);
    }
    Ok(())
}
