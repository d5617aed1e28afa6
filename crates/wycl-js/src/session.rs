//! A queue on one `GPUDevice`, with the memory and the plans that JavaScript holds by number.

use std::cell::RefCell;

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use wycl_runtime::internal::{
    Job, RawBuffer, RawView, browser, element_count, pending, resolve_axes,
};
use wycl_runtime::{Order, Pending, Plan, Queue};

use crate::arrays::described_layout;
use crate::dtypes::element_of;
use crate::failure::{Failure, Result};
use crate::objects::{Js, list};
use crate::sources::change_of;
use crate::steps::Step;
use crate::transfers;

/// What JavaScript refers to by an object with an `id`, which it removes when it releases the item.
pub(crate) struct Numbered<T> {
    items: RefCell<Vec<Option<T>>>,
    free: RefCell<Vec<usize>>,
}

impl<T: Clone> Numbered<T> {
    fn new() -> Self {
        Self { items: RefCell::default(), free: RefCell::default() }
    }

    pub(crate) fn add(&self, item: T) -> usize {
        let items = &mut *self.items.borrow_mut();
        let id = self.free.borrow_mut().pop().unwrap_or(items.len());
        items.resize(items.len().max(id + 1), None);
        items[id] = Some(item);
        id
    }

    pub(crate) fn get(&self, handle: &Js) -> Result<T> {
        let item =
            handle.get("id").as_f64().and_then(|id| self.items.borrow().get(id as usize)?.clone());
        item.ok_or_else(Failure::destroyed)
    }

    fn remove(&self, id: usize) {
        let item = self.items.borrow_mut().get_mut(id).and_then(Option::take);
        self.free.borrow_mut().extend(item.map(|_| id));
    }
}

fn promise(result: Pending<JsValue>) -> Promise {
    future_to_promise(async { Ok(result.await.map_err(Failure::from)?) })
}

fn validated(plans: Vec<Plan>) -> Promise {
    let validated = browser::validated(&plans);
    promise(pending(async { validated.await.map(|()| JsValue::UNDEFINED) }))
}

/// One `Gpu` of the package.
#[wasm_bindgen]
pub struct Session {
    pub(crate) queue: Queue,
    pub(crate) memories: Numbered<RawView>,
    plans: Numbered<Plan>,
    pub(crate) steps: RefCell<Vec<Step>>,
    /// Those of `writeTo` and of plans, since the last `finish`.
    late_errors: RefCell<browser::LateErrors>,
}

#[wasm_bindgen]
impl Session {
    /// Adopts a `GPUDevice`.
    #[wasm_bindgen(constructor)]
    pub fn new(device: &JsValue) -> Result<Self> {
        Ok(Self {
            queue: browser::adopt(device)?,
            memories: Numbered::new(),
            plans: Numbered::new(),
            steps: RefCell::default(),
            late_errors: RefCell::default(),
        })
    }

    /// Ends once all work has.
    pub fn finish(&self) -> Result<Promise> {
        let (event, errors) = (Job::new(&self.queue).run()?, self.late_errors.take());
        Ok(promise(pending(async {
            event.await?;
            errors.first().await.map(|()| JsValue::UNDEFINED)
        })))
    }

    /// A new array.
    pub fn zeros(&self, dtype: &Js, shape: &Js) -> Result<JsValue> {
        let shape = shape.lengths();
        let buffer = RawBuffer::zeros(&self.queue, element_of(dtype)?, element_count(&shape)?)?;
        Ok(self.keep(buffer.view(&shape, Order::RowMajor)?.into()))
    }

    /// An array in the caller's `GPUBuffer`.
    pub fn wrap(
        &self,
        buffer: Js,
        dtype: &Js,
        shape: &Js,
        offset: f64,
        stride: Option<f64>,
    ) -> Result<JsValue> {
        let (size, usage, shape) =
            (buffer.number("size") as u64, buffer.number("usage") as u32, shape.lengths());
        let buffer = browser::GpuBuffer { object: buffer.into(), size, usage };
        let stride = stride.map(|stride| stride as u64);
        let buffer = buffer.wrap(
            &self.queue,
            element_of(dtype)?,
            element_count(&shape)?,
            offset as u64,
            stride,
        )?;
        Ok(self.keep(buffer.view(&shape, Order::RowMajor)?.into()))
    }

    /// An array of the texels in the caller's `GPUTexture`.
    pub fn texture(&self, texture: Js, level: u32, layer: u32) -> Result<JsValue> {
        let number = |key| texture.number(key) as u32;
        let texture = browser::Texture {
            format: texture.text("format"),
            dimension: texture.text("dimension"),
            usage: number("usage"),
            samples: number("sampleCount"),
            width: number("width"),
            height: number("height"),
            levels: number("mipLevelCount"),
            layers: number("depthOrArrayLayers"),
            object: texture.into(),
        };
        Ok(self.keep(browser::texture(&self.queue, &texture, level, layer)?.into()))
    }

    /// Gives up the memory of an array and its views.
    pub fn release(&self, id: usize) {
        self.memories.remove(id);
    }

    /// The `GPUBuffer` under an array.
    pub fn lend(&self, array: &Js) -> Result<JsValue> {
        let view = self.view_of(array)?;
        view.check_is_buffer()?;
        Ok(browser::lend(&view.queue, &view.storage)?)
    }

    /// The layout of an array after a `change`.
    pub fn view(&self, array: &Js, change: &Js) -> Result<JsValue> {
        Ok(described_layout(&change_of(change).apply(&self.view_of(array)?.layout, None)?.0))
    }

    /// An `axis`, counted from the start.
    pub fn axis(axis: i32, rank: usize) -> Result<usize> {
        Ok(resolve_axes(&[axis], rank)?[0])
    }

    /// Overwrites the elements of an array with all their `bytes`.
    pub fn write(&self, array: &Js, bytes: &Uint8Array) -> Result<()> {
        Ok(transfers::write(&self.view_of(array)?, bytes)?)
    }

    /// The bytes of an array that has no length on the device.
    #[wasm_bindgen(js_name = readArray)]
    pub fn read_array(&self, array: &Js) -> Result<Promise> {
        Ok(promise(transfers::read_view(Job::new(&self.queue), &self.view_of(array)?)?))
    }

    /// Runs a call, and gives the bytes of each output.
    pub fn read(&self, call: &Js) -> Result<Promise> {
        Ok(promise(transfers::read_call(&self.call_at(call)?)?))
    }

    /// Runs a call into new arrays.
    pub fn run(&self, call: &Js) -> Result<JsValue> {
        let outputs = self.call_at(call)?.to_device()?;
        outputs.iter().try_for_each(|output| output.whole().map(drop))?;
        Ok(list(outputs.into_iter().map(|output| self.keep(output))))
    }

    fn job(&self, call: &Js, outputs: &Js) -> Result<Job> {
        let outputs =
            outputs.items().map(|array| self.array_of(&array)).collect::<Result<Vec<_>>>()?;
        Ok(self.call_at(call)?.job(&outputs)?)
    }

    /// Runs a call into arrays of the right dtypes.
    #[wasm_bindgen(js_name = writeTo)]
    pub fn write_to(&self, call: &Js, outputs: &Js) -> Result<()> {
        let event = self.job(call, outputs)?.run()?;
        self.late_errors.borrow_mut().add(event);
        Ok(())
    }

    /// Makes a plan that does the same.
    pub fn prepare(&self, call: &Js, outputs: &Js) -> Result<usize> {
        Ok(self.plans.add(self.job(call, outputs)?.prepare()?))
    }

    /// Makes one plan of several.
    pub fn join(&self, plans: &Js) -> Result<usize> {
        let plans = plans.items().map(|plan| self.plans.get(&plan)).collect::<Result<Vec<_>>>()?;
        Ok(self.plans.add(self.queue.join(&plans)?))
    }

    /// Submits a plan.
    #[wasm_bindgen(js_name = runPlan)]
    pub fn run_plan(&self, plan: &Js) -> Result<()> {
        let event = self.plans.get(plan)?.run()?;
        self.late_errors.borrow_mut().add(event);
        Ok(())
    }

    /// The commands of a plan, for the caller's encoder.
    pub fn commands(&self, plan: &Js) -> Result<JsValue> {
        Ok(browser::record(&self.plans.get(plan)?)?)
    }

    /// Ends once the plan is compiled, and known to be valid.
    pub fn validated(&self, plan: &Js) -> Result<Promise> {
        Ok(validated(vec![self.plans.get(plan)?]))
    }

    /// The same for the work of a call into `outputs`, or else into new arrays and to JavaScript.
    pub fn compiled(&self, call: &Js, outputs: Option<Js>) -> Result<Promise> {
        let anew = |is_kept| self.call_at(call)?.job_with_outputs(is_kept).map_err(Failure::from);
        Ok(validated(match outputs {
            Some(outputs) => vec![self.job(call, &outputs)?.prepare()?],
            None => vec![anew(true)?.0.prepare()?, anew(false)?.0.prepare()?],
        }))
    }

    /// Gives a plan's constant another value.
    #[wasm_bindgen(js_name = setConstant)]
    pub fn set_constant(&self, handle: &Js, name: &str, dtype: &Js, bytes: &[u8]) -> Result<()> {
        let mut plan = self.plans.get(handle)?;
        browser::set_constant(&mut plan, name, &element_of(dtype)?, bytes)?;
        self.plans.items.borrow_mut()[handle.number("id") as usize] = Some(plan);
        Ok(())
    }

    /// Gives up a plan.
    #[wasm_bindgen(js_name = releasePlan)]
    pub fn release_plan(&self, id: usize) {
        self.plans.remove(id);
    }
}
