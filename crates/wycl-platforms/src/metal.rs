//! Compiles naga's MSL as the C++ that it is, with `metal/metal_stdlib` in place of Apple's header.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use wycl_conformance::Selection;
use wycl_runtime::internal::Compiler;
use wycl_runtime::internal::wgpu31::{HostKernel, StandIn};
use xshell::{Shell, cmd};

use crate::collect::{absent_gpu, on_every_core, print_remark, shaders};
use crate::translate::{ENTRY_POINT, Shader};

const CLANG: &str = "clang++-19";
/// MSL has no doubles, and swizzles are properties in the header.
const LANGUAGE: [&str; 6] = [
    "-std=c++17",
    "-fdeclspec",
    "-Xclang",
    "-cl-single-precision-constant",
    "-Wno-everything",
    "-I.",
];
/// Metal's last buffer slot.
const SIZES_SLOT: u8 = 30;
/// clang takes longer to start than to check a shader.
const SHADERS_IN_A_FILE: usize = 40;

/// A folder with the headers.
fn workshop() -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    std::fs::create_dir(folder.path().join("simd"))?;
    for (name, text) in [
        ("metal_stdlib", include_str!("../metal/metal_stdlib")),
        ("simd/simd.h", ""),
        ("dispatch.h", include_str!("../metal/dispatch.h")),
        ("dispatch.cpp", include_str!("../metal/dispatch.cpp")),
    ] {
        std::fs::write(folder.path().join(name), text)?;
    }
    Ok(folder)
}

/// Runs clang in `folder`. Its complaints are the error.
fn clang(folder: &Path, arguments: &[&str]) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(folder);
    let output = cmd!(shell, "{CLANG} {arguments...}").quiet().ignore_status().output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

pub(crate) fn check_types(selection: &Selection) -> Result<()> {
    let (sources, folder) = (shaders(Compiler::Metal, selection)?, workshop()?);
    let files: Vec<_> = sources.chunks(SHADERS_IN_A_FILE).enumerate().collect();
    let outcomes = on_every_core(&files, |(number, sources)| {
        let mut text = String::from("#include <metal_stdlib>\n");
        for (n, source) in sources.iter().enumerate() {
            text += &format!(
                "namespace shader_{n} {{\n{}}}\n",
                Shader::parse(source)?.msl(SIZES_SLOT)?
            );
        }
        let name = format!("{number}.cpp");
        std::fs::write(folder.path().join(&name), text)?;
        clang(
            folder.path(),
            &[&LANGUAGE[..], &["-fsyntax-only", "-ferror-limit=3", &name]].concat(),
        )
    });
    if let Some(error) = outcomes.into_iter().find_map(Result::err) {
        bail!("some of the MSL in {} is ill-typed:\n{error}", folder.keep().display());
    }
    println!("the MSL of {} shaders is well-typed", sources.len());
    Ok(())
}

pub(crate) fn run(selection: &Selection) -> Result<()> {
    if let Some(text) = selection.idle_text() {
        bail!("no case has {text:?} in its name");
    }
    let folder = workshop()?;
    clang(folder.path(), &["-O2", "-c", "dispatch.cpp"])?;
    let host = Arc::new(Host { folder, started: AtomicUsize::new(0), programs: Mutex::default() });
    let device = absent_gpu(Compiler::Metal, wgpu::Features::empty(), host.clone())?;
    let tally = wycl_conformance::run_on_threads(&device, selection, print_remark)?;
    println!("{tally}, on {} kernels", host.started.load(Ordering::Relaxed));
    ensure!(tally.failed == 0, "the MSL is wrong under fast math");
    Ok(())
}

/// Makes a program of each kernel.
struct Host {
    folder: TempDir,
    started: AtomicUsize,
    /// By their WGSL, since the suite's queues have many kernels in common.
    programs: Mutex<HashMap<String, PathBuf>>,
}

impl StandIn for Host {
    fn compile(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        source: &str,
    ) -> Result<Option<HostKernel>, String> {
        let known = self.programs.lock().expect("no panic").get(source).cloned();
        let program =
            known.map_or_else(|| self.build(source), Ok).map_err(|error| error.to_string())?;
        self.programs.lock().expect("no panic").insert(source.to_owned(), program.clone());
        let (device, queue) = (device.clone(), queue.clone());
        Ok(Some(Box::new(move |encoder, grid, buffers| {
            dispatch(&program, (&device, &queue), encoder, grid, buffers).expect("the kernel runs");
        })))
    }
}

impl Host {
    fn build(&self, source: &str) -> Result<PathBuf> {
        let (shader, folder) = (Shader::parse(source)?, self.folder.path());
        let msl = shader.msl(SIZES_SLOT)?;
        let program = self.started.fetch_add(1, Ordering::Relaxed).to_string();
        let (cpp, ir) = (format!("{program}.cpp"), format!("{program}.ll"));
        std::fs::write(folder.join(&cpp), [&*msl, &entry(&shader, &msl)?].concat())?;

        // x86-64 passes two floats as one vector, which hides them from the optimiser.
        let optimise =
            ["--target=aarch64-linux-gnu", "-O2", "-ffast-math", "-S", "-emit-llvm", &cpp];
        clang(folder, &[&LANGUAGE[..], &optimise].concat())?;
        let optimised = std::fs::read_to_string(folder.join(&ir))?;
        let for_any_processor = |line: &str| match line.split_once(" \"target-cpu\"") {
            Some((start, _)) => format!("{start} }}\n"),
            None => format!("{line}\n"),
        };
        std::fs::write(
            folder.join(&ir),
            optimised.lines().map(for_any_processor).collect::<String>(),
        )?;
        let link = [
            "-Wno-everything",
            "-O0",
            "-march=native",
            "-nostdlib++",
            &ir,
            "dispatch.o",
            "-o",
            &program,
        ];
        clang(folder, &link)?;
        [cpp, ir].iter().try_for_each(|name| std::fs::remove_file(folder.join(name)))?;
        Ok(folder.join(program))
    }
}

/// What `dispatch.h` asks for: the workgroup's size, and a call with the arguments that Metal would pass.
fn entry(shader: &Shader, msl: &str) -> Result<String> {
    let signature =
        msl.split_once(&format!("kernel void {ENTRY_POINT}(\n")).context("no entry point")?.1;
    let (mut setup, mut arguments) = (String::new(), Vec::new());
    for parameter in signature.lines().take_while(|line| !line.starts_with(')')) {
        let parameter = parameter.trim_start_matches([',', ' ']);
        let (declaration, attribute) = parameter.split_once(" [[").unwrap_or((parameter, ""));
        let (ty, name) = declaration.rsplit_once(' ').context("a parameter without a type")?;
        let (ty, attribute) = (ty.trim_end_matches('&'), attribute.trim_end_matches(']'));
        arguments.push(name);
        setup += &match attribute.strip_prefix("buffer(").map(|slot| slot.trim_end_matches(')')) {
            Some(slot) if slot == SIZES_SLOT.to_string() => {
                let globals = shader.module.global_variables.iter();
                let sized = globals
                    .filter(|(handle, _)| msl.contains(&format!("uint size{};", handle.index())));
                let sizes: Vec<_> = sized
                    .filter_map(|(_, global)| {
                        Some(format!("at.sizes[{}]", global.binding?.binding))
                    })
                    .collect();
                format!("{ty} {name} = {{{}}};\n", sizes.join(", "))
            }
            Some(slot) => format!("auto& {name} = *({ty}*)at.buffers[{slot}];\n"),
            None if attribute.is_empty() => {
                format!("static {ty} {name};\nat.scramble(&{name}, sizeof {name});\n")
            }
            None if ty == "uint" => format!("uint {name} = at.{attribute};\n"),
            None => {
                format!("{ty} {name}(at.{attribute}[0], at.{attribute}[1], at.{attribute}[2]);\n")
            }
        };
    }
    let [x, y, z] = shader.module.entry_points[0].workgroup_size;
    Ok(format!(
        "#include \"dispatch.h\"\nconst unsigned group_size[3] = {{{x}, {y}, {z}}};\n\
         void invoke(const Invocation& at) {{\n{setup}{ENTRY_POINT}({});\n}}\n",
        arguments.join(", ")
    ))
}

/// Submits what is in `encoder`, pipes the buffers through `program`, and writes them back.
fn dispatch(
    program: &Path,
    (device, queue): (&wgpu::Device, &wgpu::Queue),
    encoder: &mut wgpu::CommandEncoder,
    grid: [u32; 2],
    buffers: &[wgpu::BufferBinding<'_>],
) -> Result<()> {
    let sizes: Vec<u64> = buffers.iter().map(|bound| bound.size.map_or(0, u64::from)).collect();
    let starts: Vec<u64> = (0..=sizes.len()).map(|n| sizes[..n].iter().sum()).collect();
    let staging = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: starts[sizes.len()],
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    for (n, bound) in buffers.iter().enumerate() {
        encoder.copy_buffer_to_buffer(bound.buffer, bound.offset, &staging, starts[n], sizes[n]);
    }
    let earlier = std::mem::replace(encoder, device.create_command_encoder(&Default::default()));
    queue.submit([earlier.finish()]);
    let (sender, mapped) = std::sync::mpsc::channel();
    staging.map_async(wgpu::MapMode::Read, .., move |outcome| drop(sender.send(outcome)));
    device.poll(wgpu::PollType::wait_indefinitely())?;
    mapped.recv()??;
    let before = staging.get_mapped_range(..)?;

    let (shell, numbers) =
        (Shell::new()?, grid.map(u64::from).into_iter().chain(sizes.iter().copied()));
    let numbers = numbers.map(|number| number.to_string());
    let after = cmd!(shell, "{program} {numbers...}").quiet().stdin(&*before).output()?.stdout;
    for (bound, ends) in buffers.iter().zip(starts.windows(2)) {
        let range = ends[0] as usize..ends[1] as usize;
        if after[range.clone()] != before[range.clone()] {
            queue.write_buffer(bound.buffer, bound.offset, &after[range]);
        }
    }
    Ok(())
}
