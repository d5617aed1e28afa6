use js_sys::{Date, Function};
use wasm_bindgen::prelude::*;
use wycl::Order;
use wycl::prelude::*;
use wycl_conformance::{Outcome, Selection};
use wycl_dyn::Operation;
use wycl_npy::{ArrayReader, Values};
use wycl_reduce::internal::{Grouping, Request};
use wycl_runtime::internal::check_limit;
use wycl_runtime::internal::{RawBuffer, RawView, ScalarType};

/// The most results that the page draws.
const MAX_RESULTS: u64 = 1 << 22;

/// The adapter, and the array that is on it.
#[wasm_bindgen]
pub struct Gpu {
    queue: Queue,
    array: std::cell::RefCell<Option<(ScalarType, RawView)>>,
}

/// A reduction's result.
#[wasm_bindgen(getter_with_clone)]
pub struct Answer {
    /// Its shape.
    pub shape: Vec<f64>,
    /// All values, for drawing.
    pub numbers: Vec<f64>,
    /// The first values, exactly.
    pub texts: Vec<String>,
}

#[wasm_bindgen]
impl Gpu {
    /// Opens the browser's adapter.
    pub async fn open() -> Result<Gpu, JsError> {
        Ok(Self { queue: Queue::new().await?, array: None.into() })
    }

    /// The most bytes in an array.
    pub fn max_bytes(&self) -> f64 {
        self.queue.capabilities().max_buffer_bytes.min(512 << 20) as f64
    }

    /// Uploads a .npy file, and describes it.
    pub fn load_npy(&self, file: &[u8]) -> Result<String, JsError> {
        let mut reader = ArrayReader::open(file, file.len() as u64)?;
        let values = reader.read_all()?;
        self.load(values.scalar, &values.bytes, &values.shape, reader.order)
    }

    /// Uploads a matrix, and describes it.
    pub fn load_matrix(&self, values: &[f32], rows: u32, columns: u32) -> Result<String, JsError> {
        self.load(
            ScalarType::F32,
            &wycl_runtime::internal::encode(values),
            &[rows.into(), columns.into()],
            Order::RowMajor,
        )
    }

    fn load(
        &self,
        scalar: ScalarType,
        bytes: &[u8],
        shape: &[u64],
        order: Order,
    ) -> Result<String, JsError> {
        let buffer = RawBuffer::zeros(&self.queue, scalar.into(), shape.iter().product())?;
        buffer.write(bytes)?;
        self.array.replace(Some((scalar, buffer.view(shape, order)?)));
        Ok(format!("{} {shape:?}", buffer.element))
    }

    /// Reduces along `axes`, or all of them, by the built-in `name`, or if that is "custom" by
    /// the WGSL of `combine`.
    pub async fn reduce(
        &self,
        name: String,
        combine: String,
        axes: Option<Vec<i32>>,
    ) -> Result<Answer, JsError> {
        let (scalar, view) =
            self.array.borrow().clone().ok_or_else(|| JsError::new("no data is loaded"))?;
        let operator = match name.as_str() {
            "custom" => wycl_dyn::binary(scalar.into(), &combine)?,
            name => Operation { name, ..Operation::default() }.describe(scalar)?,
        };
        let (output, mut request) = (operator.output.clone(), Request::new(view, operator));
        request.grouping = axes.map_or(Grouping::Whole, Grouping::Axes);
        check_limit("results to show", request.output_shape()?.iter().product(), MAX_RESULTS)?;
        let values = request
            .to_host(move |shape, bytes| Values::new(&output, shape, bytes.to_vec()))?
            .await?;
        Ok(Answer {
            shape: values.shape.iter().map(|&len| len as f64).collect(),
            numbers: values
                .texts()
                .map(|text| text.parse().unwrap_or(f64::from(text == "true")))
                .collect(),
            texts: values.texts().take(12).collect(),
        })
    }

    /// Runs the conformance suite. After each case, `report` gets the number of cases and a line
    /// that is empty for a pass.
    pub async fn check(&self, only: String, report: Function) -> Result<String, JsError> {
        let each = |name: &str, outcome: &Outcome, total: usize| {
            let _ = report.call2(
                &JsValue::NULL,
                &total.into(),
                &outcome.remark(name).unwrap_or_default().into(),
            );
        };
        let selection = Selection { full: false, only: vec![only] };
        Ok(wycl_conformance::run(self.queue.device(), &selection, each).await?.to_string())
    }

    /// The rate of f32 sums of `len` elements, in GB/s.
    pub async fn bandwidth(&self, len: u32) -> Result<f64, JsError> {
        let values: Vec<f32> = (0..len).map(|n| (n % 2) as f32).collect();
        let (x, total) = (self.queue.upload(&values)?, self.queue.zeros(1)?);
        let plan = x.reduce(Sum).prepare(&total)?;
        plan.run()?;
        if total.download().await? != [(len / 2) as f32] {
            return Err(JsError::new("the sum is wrong"));
        }
        // Browsers blur their clocks, so a timing must be long.
        let mut repeats = 1;
        loop {
            let start = Date::now();
            self.queue.run(std::iter::repeat_n(&plan, repeats))?.await?;
            let milliseconds = Date::now() - start;
            if milliseconds > 150.0 {
                return Ok(4.0 * f64::from(len) * repeats as f64 / milliseconds / 1e6);
            }
            repeats *= 2;
        }
    }
}
