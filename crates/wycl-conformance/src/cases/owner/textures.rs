//! Textures as sources.

use std::fmt::Debug;

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, f16};
use wycl_runtime::internal::Runtime;

use super::version::wgpu::util::{DeviceExt, TextureDataOrder};
use super::version::wgpu::{TextureFormat as Format, TextureUsages as Usages};
use super::version::{self, wgpu};
use super::{TEXTURE, handles};
use crate::cases::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits};
use crate::matrix::hash;
use crate::reference::group_along;

cases!(
    integer_and_float_formats,
    normalised_formats,
    rendered_depth_and_colour,
    levels_and_layers,
    views_match_the_host,
    beside_narrow_buffers,
    read_by_a_kernel,
    bad_textures
);

/// A renderer's device, and wycl's queue on it, which is tuned as `like` is.
struct Renderer<'a> {
    device: &'a wgpu::Device,
    their_queue: &'a wgpu::Queue,
    queue: Queue,
}

fn described(format: Format, [height, width]: [u32; 2]) -> wgpu::TextureDescriptor<'static> {
    let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
    wgpu::TextureDescriptor { size, format, ..TEXTURE }
}

impl<'a> Renderer<'a> {
    fn on(like: &'a Queue) -> wycl::Result<Self> {
        let (device, their_queue) = handles(like);
        let queue = version::adopt(device, their_queue)?;
        queue.tune_for(like.tuned_for());
        Ok(Self { device, their_queue, queue })
    }

    fn upload(
        &self,
        descriptor: &wgpu::TextureDescriptor<'_>,
        texels: &[impl bytemuck::Pod],
    ) -> wgpu::Texture {
        let (order, bytes) = (TextureDataOrder::LayerMajor, bytemuck::cast_slice(texels));
        self.device.create_texture_with_data(self.their_queue, descriptor, order, bytes)
    }

    fn view<T: Element>(
        &self,
        format: Format,
        shape: [u32; 2],
        texels: &[impl bytemuck::Pod],
    ) -> wycl::Result<View<T>> {
        version::texture(&self.queue, &self.upload(&described(format, shape), texels))
    }

    /// Checks that a texture of `stored` texels gives each as `loaded` does.
    async fn check<S: bytemuck::Pod, T: Element + PartialEq + Debug>(
        &self,
        format: Format,
        stored: impl Fn(u32) -> S,
        loaded: impl Fn(S) -> T,
    ) -> Checked {
        let texels = iota(5 * 7, stored);
        let found = self.view::<T>(format, [5, 7], &texels)?.download().await?;
        let expected: Vec<_> = texels.into_iter().map(loaded).collect();
        ensure_eq!((format, found.shape(), found.as_slice()), (format, &[5, 7][..], &expected[..]));
        Ok(())
    }
}

async fn integer_and_float_formats(bench: &Bench) -> Checked {
    let gpu = Renderer::on(&bench.native)?;
    let (bytes, half) = (|n| scrambled(n).to_le_bytes(), |n| f16::from_f32(n as f32 * 0.37 - 5.0));
    gpu.check(Format::R8Uint, |n| scrambled(n) as u8, |texel| texel).await?;
    gpu.check(Format::Rgba8Uint, bytes, |texel| texel.map(u32::from)).await?;
    gpu.check(Format::Rg8Sint, |n| [scrambled(n) as i8, n as i8], |texel| texel).await?;
    gpu.check(Format::R16Uint, |n| scrambled(n) as u16, |texel| texel).await?;
    gpu.check(Format::R16Sint, |n| scrambled(n) as i16, i32::from).await?;
    gpu.check(Format::R32Sint, |n| scrambled(n) as i32, |texel| texel).await?;
    gpu.check(Format::Rg32Uint, |n| [scrambled(n), n], |texel| texel).await?;
    let split = |texel: u32| [texel & 1023, texel >> 10 & 1023, texel >> 20 & 1023, texel >> 30];
    gpu.check(Format::Rgb10a2Uint, scrambled, split).await?;
    gpu.check(Format::R16Float, half, |texel| texel).await?;
    gpu.check(
        Format::Rgba16Float,
        |n| [n, n + 50, n * 3, 1].map(half),
        |texel| texel.map(f16::to_f32),
    )
    .await?;
    gpu.check(Format::R32Float, |n| scrambled(n) as f32 * 1e20, |texel| texel).await?;
    gpu.check(Format::Rgba32Float, |n| bytes(n).map(f32::from), |texel| texel).await?;

    let specials =
        gpu.view::<f32>(Format::R32Float, [2, 2], &[1.0, f32::NAN, f32::INFINITY, -3.0])?;
    ensure!(specials.reduce(Max).await?.is_nan(), "a NaN was lost");
    ensure_eq!(specials.reduce((Min.skip_nan(), Max.skip_nan())).await?, (-3.0, f32::INFINITY));
    let bright = gpu.view::<u8>(Format::R8Uint, [30, 11], &iota(330, |n| n as u8))?;
    ensure_eq!(bright.reduce(Sum).await?, (0..330).map(|n| n % 256).sum::<u64>());
    Ok(())
}

async fn normalised_formats(bench: &Bench) -> Checked {
    let gpu = Renderer::on(&bench.native)?;
    let texels = iota(256, |n| [n, 255 - n, n * 7, n * 3].map(|channel| channel as u8));
    let unit = |byte: u8| f64::from(byte) / 255.0;
    let encoded = |linear: f64| match linear {
        ..0.003_130_8 => 12.92 * linear,
        _ => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
    };
    for (format, order) in [
        (Format::Rgba8Unorm, [0, 1, 2, 3]),
        (Format::Bgra8Unorm, [2, 1, 0, 3]),
        (Format::Rgba8UnormSrgb, [0, 1, 2, 3]),
    ] {
        let found = gpu.view::<[f32; 4]>(format, [8, 32], &texels)?.download().await?;
        for (found, stored) in found.as_slice().iter().zip(&texels) {
            for channel in 0..4 {
                // The APIs let a decoded value lie anywhere within half a step of its byte.
                let (found, slack) = match f64::from(found[channel]) {
                    linear if format == Format::Rgba8UnormSrgb && channel < 3 => {
                        (encoded(linear), 0.5 / 255.0)
                    }
                    plain => (plain, 1e-6),
                };
                let expected = unit(stored[order[channel]]);
                ensure!((found - expected).abs() <= slack, "{format:?}: {found} for {expected}");
            }
        }
    }
    Ok(())
}

const SCENE: &str = "
    @vertex fn cover(@builtin(vertex_index) n: u32) -> @builtin(position) vec4<f32> {
        return vec4(f32(n & 1u) * 4.0 - 1.0, f32(n >> 1u) * 4.0 - 1.0, 0.5, 1.0);
    }
    struct Fragment { @location(0) colour: vec4<f32>, @builtin(frag_depth) depth: f32 }
    @fragment fn shade(@builtin(position) at: vec4<f32>) -> Fragment {
        let pixel = floor(at.xy);
        return Fragment(vec4(pixel + 1.0, 0.5, 1.0), (pixel.x + 32.0 * pixel.y + 1.0) / 1024.0);
    }";

/// The plan is recorded behind the pass that draws what it reads.
async fn rendered_depth_and_colour(bench: &Bench) -> Checked {
    let Renderer { device, their_queue, queue } = &Renderer::on(&bench.native)?;
    let source = wgpu::ShaderSource::Wgsl(SCENE.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    for format in [Format::Depth32Float, Format::Depth16Unorm, Format::Depth24PlusStencil8] {
        let usage = Usages::TEXTURE_BINDING | Usages::RENDER_ATTACHMENT;
        let [colour, depth] = [Format::Rgba16Float, format].map(|format| {
            device.create_texture(&wgpu::TextureDescriptor { usage, ..described(format, [20, 31]) })
        });
        let (range, exposure) = (queue.zeros::<(f32, f32)>(1)?, queue.zeros::<f32>(1)?);
        let luminance = version::texture::<[f32; 4]>(queue, &colour)?
            .map::<f32>("log2(dot(x.rgb, vec3(0.25, 0.5, 0.25)))");
        let frame = queue.join([
            &version::texture::<f32>(queue, &depth)?.reduce((Min, Max)).prepare(&range)?,
            &luminance.reduce(Mean).prepare(&exposure)?,
        ])?;

        let mut encoder = device.create_command_encoder(&Default::default());
        draw(device, module, &mut encoder, &colour, &depth);
        frame.record(&mut encoder)?;
        their_queue.submit([encoder.finish()]);
        let (nearest, farthest) = range.download().await?[0];
        let misses = [nearest - 1.0 / 1024.0, farthest - (31.0 + 32.0 * 19.0) / 1024.0];
        ensure!(misses.iter().all(|miss| miss.abs() < 2e-5), "{format:?}: {nearest} to {farthest}");
        let log =
            |n: u32| (0.25 * f64::from(n % 31 + 1) + 0.5 * f64::from(n / 31 + 1) + 0.125).log2();
        let (found, expected) =
            (exposure.download().await?[0], (0..620).map(log).sum::<f64>() / 620.0);
        ensure!((f64::from(found) - expected).abs() < 1e-4, "expected {expected}, found {found}");
    }
    Ok(())
}

fn draw(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    encoder: &mut wgpu::CommandEncoder,
    colour: &wgpu::Texture,
    depth: &wgpu::Texture,
) {
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(colour.format().into())],
        }),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: depth.format(),
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Always),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        primitive: Default::default(),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let [colour_view, depth_view] =
        [colour, depth].map(|texture| texture.create_view(&Default::default()));
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &colour_view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth_view,
            depth_ops: Some(Default::default()),
            stencil_ops: depth.format().has_stencil_aspect().then(Default::default),
        }),
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.draw(0..3, 0..1);
}

async fn levels_and_layers(bench: &Bench) -> Checked {
    let gpu = Renderer::on(&bench.native)?;
    let shapes = [[3, 21], [1, 10], [1, 5]];
    for layers in [1, 3] {
        let mut descriptor = described(Format::R32Uint, [3, 21]);
        (descriptor.mip_level_count, descriptor.size.depth_or_array_layers) = (3, layers);
        let texels = iota(78 * layers, scrambled);
        let (texture, mut rest) = (gpu.upload(&descriptor, &texels), &texels[..]);
        let level =
            |level, layer| version::texture_level::<u32>(&gpu.queue, &texture, level, layer);
        for layer in 0..layers {
            for (n, shape) in (0..).zip(shapes) {
                let expected = rest.split_off(..(shape[0] * shape[1]) as usize).unwrap_or_default();
                let view = level(n, layer)?;
                ensure_eq!(
                    (view.shape(), view.download().await?.as_slice()),
                    (&shape[..], expected)
                );
                ensure_eq!(Some(view.reduce(Max).await?), expected.iter().copied().max());
            }
        }
        // Two levels in one kernel.
        let mixed =
            level(0, 0)?.slice(1, 2..7)?.map::<u32>("x ^ y").input("y", level(2, layers - 1)?);
        let last = &texels[texels.len() - 5..];
        let expected = (0..15).map(|n| u64::from(texels[n / 5 * 21 + 2 + n % 5] ^ last[n % 5]));
        ensure_eq!(mixed.reduce(Sum).await?, expected.sum::<u64>());
        ensure_error!(level(3, 0), Error::InvalidTexture { cause } if cause.contains("level 3"));
        ensure_error!(level(0, layers), Error::InvalidTexture { cause } if cause.contains("layer"));
    }
    Ok(())
}

/// Under cramped limits a texture takes many bindings, which start within its rows.
async fn views_match_the_host(bench: &Bench) -> Checked {
    let mut rng = Rng::with_seed(17);
    let in_order = |group: &[u32]| {
        let step = |hash: u32, (value, index): (&u32, u32)| {
            hash.wrapping_mul(31).wrapping_add(value + index)
        };
        group.iter().zip(0..).fold(0, step)
    };
    for like in [&bench.native, bench.queue(Limits::Cramped)] {
        let gpu = Renderer::on(like)?;
        for [height, width] in [[1, 1], [1, 2047], [700, 3], [67, 301]] {
            let texels = iota(height * width, |n| scrambled(n) >> 8);
            let whole = gpu.view::<u32>(Format::R32Uint, [height, width], &texels)?;
            ensure!(whole.download().await?.as_slice() == texels, "the download differs");
            for axes in [&[0, 1][..], &[0], &[1]] {
                let (top, left) =
                    (rng.u64(..=u64::from(height) / 3), rng.u64(..=u64::from(width) / 3));
                let (step, is_turned) = (rng.u64(1..3), rng.bool());
                let view = whole.slice(0, top..)?.reverse(0)?.slice_by(1, left.., step as i64)?;
                let view = if is_turned { view.transpose() } else { view };
                let groups = group_along(view.shape(), axes, |at| {
                    let (y, x) = if is_turned { (at[1], at[0]) } else { (at[0], at[1]) };
                    texels[((u64::from(height) - 1 - y) * u64::from(width) + left + step * x)
                        as usize]
                });
                if axes == [1] {
                    ensure!(
                        view.download().await?.as_slice() == groups.concat(),
                        "the download differs"
                    );
                }
                let expected: Vec<_> = groups.iter().map(|group| in_order(group)).collect();
                ensure_eq!(view.reduce(hash()).axes(axes).await?.into_vec(), expected);
            }
            let len = height * width;
            let (flat, offsets) = (whole.reshape([len.into()])?, [0, len / 7, len / 7, len]);
            let sum = |ends: &[u32]| {
                texels[ends[0] as usize..ends[1] as usize].iter().map(|&n| u64::from(n)).sum()
            };
            let expected: Vec<u64> = offsets.windows(2).map(sum).collect();
            ensure_eq!(flat.reduce(Sum).segments_from_host(&offsets).await?.into_vec(), expected);
            let empty = whole.slice(1, ..0)?;
            ensure_eq!(
                (empty.reduce(Sum).await?, empty.download().await?.as_slice().len()),
                (0, 0)
            );
        }
    }
    Ok(())
}

/// A narrow input is loaded in runs, and then so is the texture.
async fn beside_narrow_buffers(bench: &Bench) -> Checked {
    let gpu = Renderer::on(bench.queue(Limits::Portable))?;
    let (texels, weights) =
        (iota(40 * 132, |n| scrambled(n) >> 24), iota(40 * 132, |n| (n % 11) as u8));
    let bytes: Vec<_> = texels.iter().map(|&texel| texel as u8).collect();
    let weighted = gpu.view::<u32>(Format::R8Uint, [40, 132], &bytes)?.map::<u32>("x * weight");
    let weighted = weighted.input("weight", gpu.queue.upload(&weights)?.view([40, 132])?);
    let narrow = gpu.view::<u8>(Format::R8Uint, [40, 132], &bytes)?.slice(1, 1..)?;
    for axes in [&[0, 1][..], &[0], &[1]] {
        let products = group_along(&[40, 132], axes, |at| {
            let n = (at[0] * 132 + at[1]) as usize;
            texels[n] * u32::from(weights[n])
        });
        let expected: Vec<u32> = products.iter().map(|group| group.iter().sum()).collect();
        ensure_eq!(weighted.reduce(WrappingSum).axes(axes).await?.into_vec(), expected);
        let groups = group_along(&[40, 131], axes, |at| bytes[(at[0] * 132 + at[1] + 1) as usize]);
        let expected: Vec<_> =
            groups.iter().map(|group| group.iter().fold(0, |all, byte| all ^ byte)).collect();
        ensure_eq!(narrow.reduce(BitXor).axes(axes).await?.into_vec(), expected);
    }
    Ok(())
}

async fn read_by_a_kernel(bench: &Bench) -> Checked {
    let gpu = Renderer::on(&bench.native)?;
    let texels = iota(6 * 9, scrambled);
    let crop = gpu.view::<u32>(Format::R32Uint, [6, 9], &texels)?.slice(0, 2..)?.slice(1, 1..4)?;
    let copy = gpu.queue.zeros::<u32>(12)?;
    gpu.queue.submit(|h| {
        h.read_view("crop", &crop);
        h.write("copy", &copy);
        h.parallel_for([3, 4], "copy[id.y * crop_shape(1u) + id.x] = crop_load(id.y, id.x);")
    })?;
    let expected = iota(12, |n| texels[((2 + n / 3) * 9 + 1 + n % 3) as usize]);
    ensure_eq!(copy.download().await?, expected);
    ensure_eq!(crop.map::<u32>("x").await?.into_vec(), expected);

    let colours =
        gpu.view::<[u8; 4]>(Format::Rgba8Uint, [6, 9], &texels)?.slice(0, 2..)?.slice(1, 1..4)?;
    gpu.queue.submit(|h| {
        let (colours, mut copy) = (h.reader(&colours), h.writer(&copy));
        h.parallel_for(
            [4, 3],
            gpu!(|[row, column]: [usize; 2]| {
                copy[3 * row + column] =
                    u32::from(colours[[row, column]][column]) + u32::from(colours[3 * row][3]);
            }),
        )
    })?;
    let channels = iota(12, |n| {
        (expected[n as usize] >> (8 * (n % 3)) & 255) + (expected[(n - n % 3) as usize] >> 24)
    });
    ensure_eq!(copy.download().await?, channels);
    Ok(())
}

async fn bad_textures(bench: &Bench) -> Checked {
    let Renderer { device, queue, .. } = &Renderer::on(&bench.native)?;
    let made = |descriptor| version::texture::<f32>(queue, &device.create_texture(&descriptor));
    let drawn = Usages::TEXTURE_BINDING | Usages::RENDER_ATTACHMENT;
    for (descriptor, sign) in [
        (wgpu::TextureDescriptor { sample_count: 4, usage: drawn, ..TEXTURE }, "multisampled"),
        (wgpu::TextureDescriptor { usage: Usages::COPY_DST, ..TEXTURE }, "TEXTURE_BINDING"),
        (wgpu::TextureDescriptor { dimension: wgpu::TextureDimension::D3, ..TEXTURE }, "2-D"),
        (described(Format::Rgba16Float, [1, 1]), "gives [f32; 4] or [f16; 4], and not f32"),
        (described(Format::R32Uint, [1, 1]), "gives u32, and not f32"),
    ] {
        ensure_error!(made(descriptor), Error::InvalidTexture { cause } if cause.contains(sign));
    }
    let texture = device.create_texture(&TEXTURE);
    ensure_error!(version::texture::<u8>(queue, &texture), Error::InvalidTexture { .. });
    ensure_error!(version::texture::<f32>(&bench.native, &texture), Error::NotAdopted);

    let (view, x) = (version::texture::<f32>(queue, &texture)?, queue.upload(&[1.0f32, 2.0])?);
    ensure_error!(view.as_buffer(), Error::InvalidView { .. });
    ensure_error!(x.reduce(Sum).write_to(&view), Error::InvalidView { .. });
    ensure_eq!(view.reduce(Sum).await?, 0.0);
    texture.destroy();
    ensure_error!(view.reduce(Sum).await, Error::Backend { cause } if cause.to_lowercase().contains("destroyed"));
    // A browser tells of it only when the work is submitted.
    if !cfg!(target_family = "wasm") {
        ensure_error!(version::texture::<f32>(queue, &texture), Error::InvalidTexture { cause } if cause.contains("destroyed"));
    }
    ensure_eq!(x.reduce(Sum).await?, 3.0);
    Ok(())
}
