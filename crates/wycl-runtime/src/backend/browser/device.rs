//! A `GPUDevice`, as a back end. `device.js` makes the calls.

use std::ops::Range;

use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::callbacks::number_of;
use super::recordings::Recordings;
use crate::backend::{Backend, Callback, Command, Complaint, Handle, Role};
use crate::element::{ScalarType, with_room};
use crate::pending::BoxFuture;
use crate::wgsl::Slot;
use crate::{Error, Result};

#[wasm_bindgen(module = "/src/backend/browser/device.js")]
extern "C" {
    pub(super) fn identity(object: &JsValue) -> u32;

    pub(super) type Device;
    #[wasm_bindgen(constructor)]
    pub(super) fn new(device: &JsValue, order: Order, settle: JsValue) -> Device;
    #[wasm_bindgen(method)]
    pub(super) fn limit(this: &Device, name: &str) -> f64;
    #[wasm_bindgen(method, js_name = isSoftware)]
    pub(super) fn is_software(this: &Device) -> bool;
    #[wasm_bindgen(method, js_name = isDiscrete)]
    pub(super) fn is_discrete(this: &Device) -> bool;
    #[wasm_bindgen(method)]
    pub(super) fn lost(this: &Device) -> Promise;
    #[wasm_bindgen(method, js_name = takeReport)]
    fn take_report(this: &Device) -> Option<Promise>;
    #[wasm_bindgen(method)]
    pub(super) fn lend(this: &Device, buffer: &JsValue);
    #[wasm_bindgen(method, js_name = lendAll)]
    pub(super) fn lend_all(this: &Device, commands: &Commands);
    #[wasm_bindgen(method)]
    fn destroy(this: &Device, buffer: &JsValue);
    #[wasm_bindgen(method, js_name = createBuffer)]
    fn create_buffer(this: &Device, size: f64, usage: u32) -> JsValue;
    #[wasm_bindgen(method, js_name = writeBuffer)]
    fn write_buffer(this: &Device, buffer: &JsValue, at: f64, bytes: &[u8]);
    #[wasm_bindgen(method)]
    fn map(this: &Device, buffer: &JsValue, size: f64, callback: usize);
    #[wasm_bindgen(method, catch)]
    fn mapped(this: &Device, buffer: &JsValue, size: f64) -> Result<Uint8Array, JsValue>;
    #[wasm_bindgen(method, catch, js_name = copyMapped)]
    pub(super) fn copy_mapped(
        this: &Device,
        buffer: &JsValue,
        start: usize,
        end: usize,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method)]
    fn unmap(this: &Device, buffer: &JsValue);
    #[wasm_bindgen(method, js_name = createView)]
    pub(super) fn create_view(
        this: &Device,
        texture: &JsValue,
        is_array: bool,
        is_depth: bool,
    ) -> JsValue;
    #[wasm_bindgen(method, js_name = bufferSlot)]
    fn buffer_slot(this: &Device, ty: &str);
    #[wasm_bindgen(method, js_name = textureSlot)]
    fn texture_slot(this: &Device, sample_type: &str, is_array: bool);
    #[wasm_bindgen(method, js_name = createModule)]
    fn create_module(this: &Device, code: &str) -> JsValue;
    #[wasm_bindgen(method)]
    fn complaint(this: &Device, module: &JsValue) -> Promise;
    #[wasm_bindgen(method, js_name = createPipeline)]
    fn create_pipeline(this: &Device, module: &JsValue) -> JsValue;
    #[wasm_bindgen(method, js_name = bufferEntry)]
    fn buffer_entry(this: &Device, buffer: &JsValue, offset: f64, size: f64);
    #[wasm_bindgen(method, js_name = textureEntry)]
    fn texture_entry(this: &Device, view: &JsValue);
    #[wasm_bindgen(method, js_name = createBindGroup)]
    fn create_bind_group(this: &Device, pipeline: &JsValue) -> JsValue;
    #[wasm_bindgen(method)]
    fn submit(this: &Device, commands: &Commands);
    #[wasm_bindgen(method, js_name = workDone)]
    fn work_done(this: &Device, callback: usize);
    #[wasm_bindgen(method)]
    fn soon(this: &Device, callback: usize);
}

#[wasm_bindgen(module = "/src/backend/browser/order.js")]
extern "C" {
    pub(super) type Order;
    #[wasm_bindgen(constructor)]
    pub(super) fn new() -> Order;
}

#[wasm_bindgen(module = "/src/backend/browser/commands.js")]
extern "C" {
    pub(super) type Commands;
    #[wasm_bindgen(constructor)]
    pub(super) fn new() -> Commands;
    #[wasm_bindgen(method)]
    fn dispatch(
        this: &Commands,
        pipeline: &JsValue,
        group: &JsValue,
        params_at: u32,
        constants_at: u32,
        x: u32,
        y: u32,
    );
    #[wasm_bindgen(method)]
    fn copy(this: &Commands, from: &JsValue, start: f64, to: &JsValue, at: f64, size: f64);
}

/// The flags of `GPUBufferUsage`.
pub(super) mod usage {
    pub(crate) const MAP_READ: u32 = 0x1;
    pub(crate) const COPY_SRC: u32 = 0x4;
    pub(crate) const COPY_DST: u32 = 0x8;
    pub(crate) const STORAGE: u32 = 0x80;
    /// `INDEX`, `VERTEX`, `UNIFORM` and `INDIRECT`.
    pub(crate) const FOR_DRAWING: u32 = 0x170;
}

const NO_TIMESTAMPS: &str = "the capabilities have no timestamps";

pub(super) struct Browser {
    pub(super) device: Device,
    pub(super) recordings: Recordings,
}

pub(super) struct TextureView(pub(super) JsValue);

impl Commands {
    pub(super) fn push(&self, command: &Command) {
        match command {
            Command::Dispatch {
                pipeline,
                bind_group,
                offsets: [params, constants],
                grid: [x, y],
            } => {
                self.dispatch(pipeline.get(), bind_group.get(), *params, *constants, *x, *y);
            }
            Command::Copy { from, bytes, to, at } => {
                let size = (bytes.end - bytes.start) as f64;
                self.copy(from.get(), bytes.start as f64, to.get(), *at as f64, size);
            }
            Command::ReadTimer { .. } => unreachable!("{NO_TIMESTAMPS}"),
        }
    }
}

/// The offset in bytes of what JavaScript finds at `units` of UTF-16.
fn byte_offset(source: &str, units: usize) -> usize {
    let mut seen = 0;
    let is_past = |character: char| {
        seen += character.len_utf16();
        seen > units
    };
    source.find(is_past).unwrap_or(source.len())
}

impl Backend for Browser {
    fn version(&self) -> u32 {
        0
    }

    fn scoped(&self, work: &mut dyn FnMut()) -> BoxFuture<'static, Result<()>> {
        work();
        let report = self.device.take_report().map(JsFuture::from);
        Box::pin(async move {
            let Some(report) = report else { return Ok(()) };
            let report = report.await.unwrap_or_default();
            match report.as_string() {
                Some(cause) => Err(Error::Backend { cause }),
                None if report.is_truthy() => Err(Error::OutOfMemory),
                None => Ok(()),
            }
        })
    }

    fn on_loss(&self, notify: Box<dyn Fn(String) + Send>) {
        let lost = JsFuture::from(self.device.lost());
        spawn_local(async move {
            notify(lost.await.unwrap_or_default().as_string().unwrap_or_default())
        });
    }

    fn create_buffer(&self, size: u64, role: Role) -> Handle {
        use usage::{COPY_DST, COPY_SRC, FOR_DRAWING, MAP_READ, STORAGE};

        let usage = match role {
            Role::Data => STORAGE | FOR_DRAWING | COPY_SRC | COPY_DST,
            Role::Download => MAP_READ | COPY_DST,
            Role::Upload | Role::Timestamps => unreachable!("no page has such buffers"),
        };
        Handle::new(self.device.create_buffer(size as f64, usage))
    }

    fn destroy_buffer(&self, buffer: &Handle) {
        self.device.destroy(buffer.get());
    }

    fn write_buffer(&self, buffer: &Handle, at: u64, bytes: &[u8]) {
        self.device.write_buffer(buffer.get(), at as f64, bytes);
    }

    fn map(&self, buffer: &Handle, _: Role, len: u64, done: Box<dyn Callback>) {
        self.device.map(buffer.get(), len as f64, number_of(done));
    }

    fn read_mapped(&self, buffer: &Handle, len: u64, read: &mut dyn FnMut(&[u8])) -> Option<()> {
        let mut bytes = with_room(len).ok()?;
        bytes.resize(len as usize, 0);
        self.device.mapped(buffer.get(), len as f64).ok()?.copy_to(&mut bytes);
        read(&bytes);
        Some(())
    }

    fn unmap(&self, buffer: &Handle) {
        self.device.unmap(buffer.get());
    }

    fn enable_f64(&self) -> &'static str {
        ""
    }

    fn create_pipeline(
        &self,
        source: &str,
        mended: Option<&str>,
        buffers: &[Slot],
    ) -> (Result<Handle, String>, BoxFuture<'static, Complaint>) {
        (0..2).for_each(|_| self.device.buffer_slot("uniform"));
        for slot in buffers {
            let Some(texture) = slot.texture else {
                self.device.buffer_slot(if slot.is_writable {
                    "storage"
                } else {
                    "read-only-storage"
                });
                continue;
            };
            let sample_type = match texture.scalar {
                ScalarType::U32 => "uint",
                ScalarType::I32 => "sint",
                _ => "unfilterable-float",
            };
            self.device.texture_slot(sample_type, texture.is_array);
        }
        let (module, source) = (self.device.create_module(source), source.to_owned());
        let report = JsFuture::from(self.device.complaint(&module));
        let complaint = Box::pin(async move {
            let error: Array = report.await.ok().filter(JsValue::is_truthy)?.unchecked_into();
            let offset = error.get(1).as_f64().map(|units| byte_offset(&source, units as usize));
            Some((error.get(0).as_string()?, offset))
        });
        let module = mended.map_or(module, |mended| self.device.create_module(mended));
        (Ok(Handle::new(self.device.create_pipeline(&module))), complaint)
    }

    fn create_bind_group(&self, pipeline: &Handle, entries: &[(&Handle, Range<u64>)]) -> Handle {
        for (handle, Range { start, end }) in entries {
            match handle.get_if() {
                Some(TextureView(view)) => self.device.texture_entry(view),
                None => self.device.buffer_entry(handle.get(), *start as f64, (end - start) as f64),
            }
        }
        Handle::new(self.device.create_bind_group(pipeline.get()))
    }

    fn create_timer(&self) -> Handle {
        unreachable!("{NO_TIMESTAMPS}")
    }

    fn nanoseconds_per_tick(&self) -> f32 {
        unreachable!("{NO_TIMESTAMPS}")
    }

    fn submit(&self, commands: &[Command], _: Option<&Handle>) -> Option<Handle> {
        let list = Commands::new();
        commands.iter().for_each(|command| list.push(command));
        self.device.submit(&list);
        None
    }

    fn takes_work(&self) -> bool {
        true
    }

    fn on_work_done(&self, done: Box<dyn Callback>) {
        self.device.work_done(number_of(done));
    }

    /// That is when the caller's code returns or awaits, which costs far less to learn than the end of the work.
    fn on_lull(&self, done: Box<dyn Callback>) {
        self.device.soon(number_of(done));
    }
}
