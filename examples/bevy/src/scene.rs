//! A scene whose statistics are known: a cloud of points that drifts, and a bright bar that grows.

use bevy::camera::{Hdr, RenderTarget};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy::render::extract_resource::{ExtractResource, ExtractResourcePlugin};
use bevy::render::render_resource::TextureFormat;
use bevy::render::storage::ShaderBuffer;
use bevy::render::{RenderApp, RenderPlugin};
use bevy::window::ExitCondition;

pub const POINTS: u64 = 100_000;
/// Bevy draws nothing until it has loaded its shaders.
pub const LOADING_FRAMES: u32 = 8;
const SIZE: UVec2 = UVec2::new(640, 360);
/// Linear greys.
const BACKGROUND: f32 = 0.125;
const BAR: f32 = 4.0;

#[derive(Resource, ExtractResource, Clone)]
#[extract_app(RenderApp)]
pub struct Stage {
    pub points: Handle<ShaderBuffer>,
    pub target: Handle<Image>,
    pub exposure: f32,
    frame: u32,
}

impl Stage {
    fn points(&self) -> impl Iterator<Item = Vec3> {
        let drift = self.frame as f32;
        (0..POINTS).map(|n| n as f32).map(move |n| vec3(n.sin() + drift, n.cos() * drift, n.sqrt()))
    }

    fn bar_width(&self) -> f32 {
        20.0 * self.frame as f32
    }

    pub fn bounds_on_host(&self) -> [[f32; 3]; 2] {
        [Vec3::min, Vec3::max].map(|pick| self.points().reduce(pick).unwrap_or_default().into())
    }

    pub fn log_luminance_on_host(&self) -> f32 {
        let covered = self.bar_width() / SIZE.x as f32;
        self.exposure.log2() + covered * BAR.log2() + (1.0 - covered) * BACKGROUND.log2()
    }
}

pub fn headless_app() -> App {
    let no_window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let rendering = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(no_window).set(rendering))
        .add_plugins(ExtractResourcePlugin::<Stage>::default())
        .insert_resource(ClearColor(Color::linear_rgb(BACKGROUND, BACKGROUND, BACKGROUND)))
        .add_systems(Startup, set_up)
        .add_systems(Update, advance);
    app
}

fn set_up(
    mut commands: Commands,
    mut images: ResMut<Assets<Image>>,
    mut buffers: ResMut<Assets<ShaderBuffer>>,
) {
    let target =
        images.add(Image::new_target_texture(SIZE.x, SIZE.y, TextureFormat::Rgba16Float, None));
    let points = buffers.add(ShaderBuffer::from(vec![Vec3::ZERO.to_array(); POINTS as usize]));
    commands.spawn((
        Camera2d,
        Hdr,
        Tonemapping::None,
        Msaa::Off,
        RenderTarget::from(target.clone()),
    ));
    commands.spawn(Sprite::from_color(Color::linear_rgb(BAR, BAR, BAR), Vec2::ZERO));
    commands.insert_resource(Stage { points, target, exposure: 1.0, frame: 0 });
}

fn advance(
    mut stage: ResMut<Stage>,
    mut bar: Single<&mut Sprite>,
    mut buffers: ResMut<Assets<ShaderBuffer>>,
) {
    stage.frame += 1;
    stage.exposure *= 1.1;
    bar.custom_size = Some(vec2(stage.bar_width(), SIZE.y as f32));
    if let Some(mut buffer) = buffers.get_mut(&stage.points) {
        buffer.clear();
        buffer.extend(stage.points().map(|point| point.to_array()));
    }
}
