use js_sys::Function;
use wasm_bindgen::prelude::*;
use wycl::{Device, Order};
use wycl_conformance::{Outcome, Selection};
use wycl_npy::ArrayReader;
use wycl_runtime::internal::ElementType;

/// The array in a .npy file.
#[wasm_bindgen(getter_with_clone)]
pub struct Npy {
    /// Its scalar, as the npm package names it.
    pub dtype: String,
    /// Its shape.
    pub shape: Vec<f64>,
    /// Whether the first axis runs fastest in `bytes`.
    pub is_column_major: bool,
    /// Its elements.
    pub bytes: Vec<u8>,
}

/// Parses a .npy file.
#[wasm_bindgen]
pub fn read_npy(file: &[u8]) -> Result<Npy, JsError> {
    let mut reader = ArrayReader::open(file, file.len() as u64)?;
    let values = reader.read_all()?;
    Ok(Npy {
        dtype: ElementType::from(values.scalar).to_string(),
        shape: values.shape.iter().map(|&len| len as f64).collect(),
        is_column_major: reader.order == Order::ColumnMajor,
        bytes: values.bytes,
    })
}

/// Runs the conformance suite. After each case, `report` gets the number of cases and a line that is
/// empty for a pass.
#[wasm_bindgen]
pub async fn check(brief: bool, only: String, report: Function) -> Result<String, JsError> {
    let each = |name: &str, outcome: &Outcome, total: usize| {
        let _ = report.call2(
            &JsValue::NULL,
            &total.into(),
            &outcome.remark(name).unwrap_or_default().into(),
        );
    };
    let selection = Selection { brief, only: vec![only], ..Selection::default() };
    Ok(wycl_conformance::run(&Device::by_default().await?, &selection, each).await?.to_string())
}
