//! Reads the descriptors of calls.

use std::sync::Arc;

use wycl_dyn::ScalarType;
use wycl_engine::internal::{Call, Graph, Grouping, Mapping, Operands, Spec};
use wycl_keyed::Bins;
use wycl_keyed::internal::{ByKeys, ByRuns, Counting, Edge, even_bins, given_bins};
use wycl_reduce::internal::Reducing;
use wycl_scan::internal::{Gives, Scanner, Selecting, is_not_zero};
use wycl_sort::internal::{Method, Quantiling, Sorter, Topping, Uniquing};

use crate::failure::Result;
use crate::objects::Js;
use crate::operators::operator_of;
use crate::session::Session;
use crate::sources::scalar_of;

/// Indices and counts are numbers in JavaScript, where 64 bits would make them BigInts.
const INDEX: ScalarType = ScalarType::U32;

struct Reader<'a> {
    session: &'a Session,
    call: &'a Js,
    operands: Operands,
}

pub(crate) fn call_of(session: &Session, call: &Js) -> Result<Arc<Call>> {
    let mut reader =
        Reader { session, call, operands: Operands::of(session.source_of(&call.get("source"))?) };
    reader.read_options()?;
    macro_rules! of {
        ($verb:expr) => {{
            let verb = $verb;
            Call::new(reader.operands, verb)
        }};
    }
    Ok(match &*call.text("verb") {
        "reduce" => of!(Reducing::by(reader.operator()?)),
        "scan" => of!(reader.scan()?),
        "select" => of!(reader.selection()?),
        "partition" => of!(Selecting { keeps_rest: true, ..reader.selection()? }),
        "runs" if call.flag("offsets") => of!(Selecting::run_offsets(INDEX)),
        "runs" => of!(Selecting::default()),
        "sort" => of!(reader.sort()?),
        "top" => of!(reader.top()?),
        "quantile" => of!(reader.quantile()?),
        "unique" => of!(reader
            .check_scalars("unique")
            .map(|_| Uniquing { counts: call.flag("counts").then(|| INDEX.into()) })?),
        "byKey" => of!(reader.by_key()?),
        "byRuns" => of!(reader.group_by(Grouping::Runs).map(ByRuns)?),
        "histogram" => of!(reader.histogram()?),
        _ => Call::storing(reader.operands.source)?,
    })
}

impl Reader<'_> {
    fn other(&self, key: &str) -> Result<Option<Graph>> {
        self.call.given(key).map(|source| self.session.source_of(&source)).transpose()
    }

    /// Reads the options that all verbs have alike.
    fn read_options(&mut self) -> Result<()> {
        let axis = self.call.get("axis").as_f64().map(|axis| vec![axis as i32]);
        if let Some(axes) = axis.or(self.call.given("axes").map(|axes| axes.axes())) {
            self.operands.group(Grouping::Axes(axes))?;
        }
        match self.call.given("segments") {
            Some(segments) if segments.given("memory").is_some() => {
                self.operands.group(Grouping::Segments(self.session.source_of(&segments)?))?;
            }
            Some(segments) => {
                self.operands.group_from_host(&Vec::from_iter(
                    segments.items().map(|offset| offset.value() as i64),
                ))?;
            }
            None => {}
        }
        self.operands.keepdims = self.call.flag("keepdims");
        let condition = match self.call.get("where").as_string() {
            Some(predicate) => Some(self.tested(&predicate)?),
            None => self.other("where")?,
        };
        match condition {
            Some(bools) if matches!(&*self.call.text("verb"), "select" | "partition") => {
                self.operands.others.push(bools)
            }
            Some(bools) => self.operands.add_mask(bools)?,
            None => {}
        }
        Ok(())
    }

    fn tested(&self, predicate: &str) -> Result<Graph> {
        Ok(Mapping::of(Ok(self.operands.source.clone()), predicate, ScalarType::Bool.into(), None)
            .0?)
    }

    fn check_scalars(&self, what: &str) -> Result<ScalarType> {
        scalar_of(&self.operands.source, what)
    }

    fn operator(&self) -> Result<Spec> {
        operator_of(&self.call.get("operator"), &self.operands.source.element())
    }

    /// Groups by the keys, and returns the operator.
    fn group_by(&mut self, grouping: fn(Graph) -> Grouping) -> Result<Spec> {
        self.operands.grouping = grouping(self.session.source_of(&self.call.get("keys"))?);
        self.operator()
    }

    fn scan(&self) -> Result<Scanner> {
        let mut scan = Scanner::by(self.operator()?);
        (scan.is_exclusive, scan.is_reversed) =
            (self.call.flag("exclusive"), self.call.flag("reverse"));
        Ok(scan)
    }

    fn selection(&mut self) -> Result<Selecting> {
        if self.operands.others.is_empty() {
            self.operands.others = vec![self.tested(is_not_zero(self.check_scalars("nonzero")?))?];
        }
        let gives = if self.call.flag("indices") { Gives::Places(INDEX) } else { Gives::Elements };
        Ok(Selecting { gives, ..Selecting::default() })
    }

    fn sort(&mut self) -> Result<Sorter> {
        self.check_scalars("a sort")?;
        self.operands.others.extend(self.other("values")?);
        let bits = self.call.given("keyBits");
        Ok(Sorter {
            drops_keys: !self.call.flag("keys"),
            indices: (self.call.flag("indices") && self.operands.others.is_empty())
                .then(|| INDEX.into()),
            is_descending: self.call.flag("descending"),
            compared: bits.map(|bits| bits.at(0).value() as u32..bits.at(1).value() as u32),
        })
    }

    fn top(&self) -> Result<Topping> {
        self.check_scalars("topk")?;
        let (k, wants_smallest) = (self.call.number("k") as u64, self.call.flag("smallest"));
        Ok(Topping { k, wants_smallest, index_type: INDEX.into() })
    }

    fn quantile(&self) -> Result<Quantiling> {
        self.check_scalars("a quantile")?;
        let method = match &*self.call.text("method") {
            "lower" => Method::Lower,
            "higher" => Method::Higher,
            "nearest" => Method::Nearest,
            "midpoint" => Method::Midpoint,
            "median" => Method::Median,
            _ => Method::Linear,
        };
        Ok(Quantiling {
            skips_nan: self.call.flag("skipNaN"),
            has_share_axis: self.call.flag("hasShareAxis"),
            method,
            ..Quantiling::at_all(&self.call.get("shares").numbers())
        })
    }

    fn by_key(&mut self) -> Result<ByKeys> {
        let verb = ByKeys::new(self.group_by(Grouping::Keys)?, self.call.number("groups") as u64);
        Ok(ByKeys { skips_invalid_keys: self.call.flag("skipInvalidKeys"), ..verb })
    }

    fn histogram(&mut self) -> Result<Counting> {
        self.check_scalars("a histogram")?;
        let count = self.call.number("bins") as u64;
        let bins = match (self.call.given("edges"), self.call.given("range")) {
            (Some(edges), _) => given_bins(edges.items().map(edge_of)),
            (_, Some(range)) => even_bins(count, [0, 1].map(|n| edge_of(range.at(n)))),
            _ => Bins::fitted(count),
        };
        let weights = self.other("weights")?;
        weights.iter().try_for_each(|own| scalar_of(own, "the option `weights`").map(drop))?;
        self.operands.others.extend(weights);
        Ok(Counting { bins, counts: INDEX.into(), gives_edges: self.call.flag("givesEdges") })
    }
}

/// A number, or a bigint of up to 64 bits.
fn edge_of(value: Js) -> Edge {
    match value.as_f64() {
        Some(number) => number.into(),
        None => i128::try_from(wasm_bindgen::JsValue::from(value)).unwrap_or_default().into(),
    }
}
