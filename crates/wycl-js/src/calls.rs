//! Reads the descriptors of calls.

use wycl_dyn::{Call, ScalarType};
use wycl_engine::internal::{RawSource, Spec, masked_as, tested};
use wycl_keyed::Bins;
use wycl_keyed::internal::{
    Edge, HistogramRequest, KeyedRequest, RunRequest, Tallied, even_bins, given_bins,
};
use wycl_reduce::internal::{Grouping, Offsets, Request};
use wycl_scan::internal::{Flags, ScanRequest, SelectRequest, is_not_zero};
use wycl_sort::internal::{
    Carried, Method, QuantileRequest, SortRequest, TopRequest, UniqueRequest, masked_by,
};

use crate::failure::Result;
use crate::objects::Js;
use crate::operators::operator_of;
use crate::session::Session;
use crate::sources::{buffer_of, scalar_of};

/// Indices and counts are numbers in JavaScript, where 64 bits would make them BigInts.
const INDEX: ScalarType = ScalarType::U32;

struct Reader<'a> {
    session: &'a Session,
    call: &'a Js,
    source: RawSource,
}

pub(crate) fn call_of(session: &Session, call: &Js) -> Result<Call> {
    let reader = Reader { session, call, source: session.source_of(&call.get("source"))? };
    Ok(match &*call.text("verb") {
        "reduce" => Call::reduce(reader.reduction()?),
        "scan" => Call::scan(reader.scan()?),
        "select" => Call::Select(reader.selection()?.into()),
        "partition" => Call::partition(reader.selection()?),
        "runs" if call.flag("offsets") => {
            Call::Select(SelectRequest::run_offsets(reader.source, INDEX)?.into())
        }
        "runs" => Call::Select(SelectRequest::run_values(reader.source).into()),
        "sort" => Call::Fixed(Box::new(reader.sort()?)),
        "top" => Call::Fixed(Box::new(reader.top()?)),
        "quantile" => Call::Fixed(Box::new(reader.quantile()?)),
        "unique" => {
            let request = UniqueRequest(reader.scalars("unique")?).into();
            Call::Unique { request, gives_counts: call.flag("counts") }
        }
        "byKey" => Call::Fixed(Box::new(reader.by_key()?)),
        "byRuns" => {
            Call::Runs(RunRequest { reduction: reader.reduction()?, keys: reader.keys()? }.into())
        }
        "histogram" => Call::Fixed(Box::new(reader.histogram()?)),
        _ => Call::copy(reader.source),
    })
}

impl Reader<'_> {
    fn other(&self, key: &str) -> Result<Option<RawSource>> {
        self.call.given(key).map(|source| self.session.source_of(&source)).transpose()
    }

    fn keys(&self) -> Result<RawSource> {
        self.session.source_of(&self.call.get("keys"))
    }

    fn scalars(&self, what: &str) -> Result<RawSource> {
        scalar_of(&self.source, what).map(|_| self.source.clone())
    }

    fn axis(&self) -> Option<i32> {
        self.call.get("axis").as_f64().map(|axis| axis as i32)
    }

    fn axes(&self) -> Option<Vec<i32>> {
        self.call.given("axes").map(|axes| axes.axes())
    }

    fn offsets(&self) -> Result<Option<Offsets>> {
        let Some(segments) = self.call.given("segments") else { return Ok(None) };
        Ok(Some(if segments.given("memory").is_some() {
            Offsets::of_integers(buffer_of(self.session.view_of(&segments)?)?)
        } else {
            Offsets::from_host(
                &self.source,
                &Vec::from_iter(segments.items().map(|offset| offset.value() as i64)),
            )?
        }))
    }

    /// The bools of a source, or those that WGSL gives for each element.
    fn condition(&self) -> Result<Option<RawSource>> {
        match self.call.get("where").as_string() {
            Some(predicate) => Ok(Some(tested(self.source.clone(), &predicate)?)),
            None => self.other("where"),
        }
    }

    fn mask(&self) -> Result<Option<RawSource>> {
        Ok(self.condition()?.map(|mask| masked_by(&self.source, None, mask)).transpose()?)
    }

    /// The source and the operator, both under any mask.
    fn operands(&self) -> Result<(RawSource, Spec)> {
        let (source, value) = (self.source.clone(), self.source.element());
        let operator = operator_of(&self.call.get("operator"), &value)?;
        let Some(mask) = self.condition()? else { return Ok((source, operator)) };
        Ok(masked_as(
            wycl_dyn::tuple(vec![value, ScalarType::Bool.into()])?,
            source,
            operator,
            mask,
        )?)
    }

    fn reduction(&self) -> Result<Request> {
        let (source, operator) = self.operands()?;
        let mut request = Request::new(source, operator);
        let grouping = self.offsets()?.map(Grouping::Segments).or(self.axes().map(Grouping::Axes));
        (request.grouping, request.keepdims) =
            (grouping.unwrap_or(Grouping::Whole), self.call.flag("keepdims"));
        Ok(request)
    }

    fn scan(&self) -> Result<ScanRequest> {
        let (source, operator) = self.operands()?;
        let mut request = ScanRequest::new(source, operator);
        (request.axis, request.offsets) = (self.axis(), self.offsets()?);
        (request.is_exclusive, request.is_reversed) =
            (self.call.flag("exclusive"), self.call.flag("reverse"));
        Ok(request)
    }

    fn selection(&self) -> Result<SelectRequest> {
        let bools = match self.condition()? {
            Some(bools) => bools,
            None => tested(self.source.clone(), is_not_zero(scalar_of(&self.source, "nonzero")?))?,
        };
        let request = SelectRequest {
            axis: self.axis(),
            ..SelectRequest::new(self.source.clone(), Flags::Where(bools))
        };
        Ok(if self.call.flag("indices") { request.of_indices(INDEX)? } else { request })
    }

    fn sort(&self) -> Result<SortRequest> {
        let whole = SortRequest::new(self.scalars("a sort")?);
        let indices = self.call.flag("indices").then(|| Carried::Indices(INDEX.into()));
        let bits = self
            .call
            .given("keyBits")
            .map(|bits| bits.at(0).value() as u32..bits.at(1).value() as u32);
        Ok(SortRequest {
            gives_keys: self.call.flag("keys"),
            carried: self.other("values")?.map(Carried::Values).or(indices),
            axis: self.axis(),
            offsets: self.offsets()?,
            is_descending: self.call.flag("descending"),
            compared: bits.unwrap_or(whole.compared.clone()),
            ..whole
        })
    }

    fn top(&self) -> Result<TopRequest> {
        Ok(TopRequest {
            source: self.scalars("topk")?,
            mask: self.mask()?,
            k: self.call.number("k") as u64,
            wants_smallest: self.call.flag("smallest"),
            axis: self.axis(),
            offsets: self.offsets()?,
            index_type: INDEX.into(),
        })
    }

    fn quantile(&self) -> Result<QuantileRequest> {
        let method = match &*self.call.text("method") {
            "lower" => Method::Lower,
            "higher" => Method::Higher,
            "nearest" => Method::Nearest,
            "midpoint" => Method::Midpoint,
            "median" => Method::Median,
            _ => Method::Linear,
        };
        Ok(QuantileRequest {
            source: self.scalars("a quantile")?,
            mask: self.mask()?,
            skips_nan: self.call.flag("skipNaN"),
            shares: self.call.get("shares").numbers(),
            has_share_axis: self.call.flag("hasShareAxis"),
            method,
            gives_elements: false,
            axes: self.axes(),
            offsets: self.offsets()?,
            keepdims: self.call.flag("keepdims"),
        })
    }

    fn by_key(&self) -> Result<KeyedRequest> {
        let (source, operator) = self.operands()?;
        Ok(KeyedRequest {
            is_masked: self.call.given("where").is_some(),
            skips_invalid_keys: self.call.flag("skipInvalidKeys"),
            ..KeyedRequest::new(source, operator, self.keys()?, self.call.number("groups") as u64)
        })
    }

    fn histogram(&self) -> Result<HistogramRequest> {
        let count = self.call.number("bins") as u64;
        let bins = match (self.call.given("edges"), self.call.given("range")) {
            (Some(edges), _) => given_bins(edges.items().map(edge_of)),
            (_, Some(range)) => even_bins(count, [0, 1].map(|n| edge_of(range.at(n)))),
            _ => Bins::fitted(count),
        };
        let tallied = match self.other("weights")? {
            Some(weights) => {
                scalar_of(&weights, "the option `weights`").map(|_| Tallied::weights(weights))??
            }
            None => Tallied::Counts(INDEX.into()),
        };
        Ok(HistogramRequest {
            source: self.scalars("a histogram")?,
            mask: self.mask()?,
            bins,
            tallied,
            axes: self.axes(),
            gives_edges: self.call.flag("givesEdges"),
        })
    }
}

/// A number, or a bigint of up to 64 bits.
fn edge_of(value: Js) -> Edge {
    match value.as_f64() {
        Some(number) => number.into(),
        None => i128::try_from(wasm_bindgen::JsValue::from(value)).unwrap_or_default().into(),
    }
}
