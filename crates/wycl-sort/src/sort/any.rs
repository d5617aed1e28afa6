//! The verb `sort` for keys of any type. Those of several parts take a stable sort for every 64 bits, from the last.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::sync::Arc;

use wycl_engine::WrappingSum;
use wycl_engine::internal::{
    Built, Call, Graph, Grouping, Inputs, Operands, Output, Verb, describe,
};
use wycl_runtime::internal::{ElementType, Job, RawArray, RawView, ScalarType};
use wycl_runtime::{Element, Error, Result};
use wycl_scan::internal::Scanner;

use super::Sorter;
use crate::parts::Direction;

#[derive(Clone, Default)]
pub struct AnySorter {
    pub sorter: Sorter,
    pub direction: Direction,
}

/// The result of the sorts of one key.
pub struct Ordered {
    /// The row-major place of each element, as a `u32`, in their order.
    pub order: Graph,
    /// If one sort was enough, its own keys in order.
    pub(crate) lone_keys: Option<Graph>,
    /// The body of a map that turns those into keys of several parts, which spares a read at random.
    unpacking: Option<String>,
}

impl Ordered {
    /// For the key that has these `columns`, with the mask and the grouping of `operands`.
    pub fn of(columns: &[Graph], direction: &Direction, operands: &Operands) -> Built<Self> {
        let mut passes = direction.passes(columns)?;
        let (mut mask, mut order) = (operands.mask.clone(), None);
        if !matches!(operands.grouping, Grouping::Whole) {
            order = Some(columns[0].places()?);
            if let Some(keeps) = mask.take() {
                let is_left_out =
                    keeps.formula("!x", ScalarType::Bool).broadcast(columns[0].shape());
                passes.push((is_left_out.0?, Sorter::default()));
            }
        }
        let (is_lone, mut lone_keys) = (passes.len() == 1, None);
        for (n, (keys, sorter)) in passes.into_iter().enumerate() {
            let source = match &order {
                Some(order) if n > 0 => keys.gathered(order, None)?,
                _ => keys,
            };
            let indices = order.is_none().then(u32::element_type);
            let own = Operands {
                source,
                mask: mask.take(),
                others: Vec::from_iter(order),
                ..operands.clone()
            };
            let call = Call::new(own, Sorter { drops_keys: !is_lone, indices, ..sorter });
            (order, lone_keys) =
                (Some(call.output(is_lone.into())?), is_lone.then(|| call.output(0)).transpose()?);
        }
        let has_parts = columns.len() == 1 && columns[0].element().scalar().is_none();
        let unpacking = has_parts.then(|| direction.unpacking(&columns[0].element())).flatten();
        Ok(Self { order: order.expect("a key has a word"), lone_keys, unpacking })
    }

    /// Some `keys` that it has ordered, in that order.
    pub fn sorted(&self, keys: &Graph) -> Built {
        self.sorted_at(keys, |all| Ok(all.clone()))
    }

    /// The same, of which `pick` takes some.
    pub(crate) fn sorted_at(&self, keys: &Graph, pick: impl Fn(&Graph) -> Built) -> Built {
        match (&self.lone_keys, &self.unpacking) {
            (Some(own), _) if keys.element().scalar().is_some() => pick(own),
            (Some(words), Some(body)) => pick(words)?.formula(body, keys.element()).0,
            _ => keys.gathered(&pick(&self.order)?, None),
        }
    }
}

impl AnySorter {
    fn of_scalars(&self) -> Sorter {
        Sorter { is_descending: self.direction.all, ..self.sorter.clone() }
    }

    fn by_parts(&self, operands: &Operands) -> Built<Arc<Call>> {
        if self.sorter.compared.is_some() {
            return Err(Error::argument("the range of bits", "is only for keys of one part").into());
        }
        operands.check_others("the source of the values")?;
        let (keys, values) = (&operands.source, operands.others.first());
        // Two lengths of their own are compared.
        let paired =
            values.map_or_else(|| Ok(keys.clone()), |values| keys.paired_with(values, Some))?;
        let ordered = Ordered::of(&[paired], &self.direction, operands)?;
        let (order, is_whole) = (&ordered.order, matches!(operands.grouping, Grouping::Whole));

        let mut results = Vec::from_iter((!self.sorter.drops_keys).then(|| ordered.sorted(keys)));
        results.extend(values.map(|values| values.gathered(order, None)));
        if let Some(integer) = self.sorter.indices.as_ref().and_then(ElementType::scalar) {
            let indices = if is_whole {
                order.clone()
            } else {
                indices_in_lines(operands)?.gathered(order, None)?
            };
            results.push(indices.as_indices(integer, keys.count()));
        }
        let results = results.into_iter().collect::<Built<Vec<_>>>()?;
        if !is_whole || order.limit().is_some() || keys.shape().len() == 1 {
            return Call::yielding(results, usize::MAX);
        }
        // Flat results may be written to a place of their source's shape.
        let mut shaped =
            results.iter().map(|own| own.reshaped(keys.shape())).collect::<Built<Vec<_>>>()?;
        Ok(Call::flattening(Operands {
            others: shaped.split_off(1),
            ..Operands::of(shaped.remove(0))
        }))
    }
}

/// Each element's index within its line or segment.
fn indices_in_lines(operands: &Operands) -> Built {
    let source = operands.source.places()?.formula("1u", ScalarType::U32).0?;
    let mut counting = Scanner::by(describe::<u32, _>(&WrappingSum)?);
    counting.is_exclusive = true;
    Call::new(Operands { source, mask: None, others: vec![], ..operands.clone() }, counting)
        .output(0)
}

impl Verb for AnySorter {
    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        match operands.source.element().scalar() {
            Some(_) if self.direction.parts.is_empty() => self.of_scalars().rewritten(operands),
            _ => self.by_parts(operands).map(Some),
        }
    }

    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        self.sorter.outputs(operands)
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        self.of_scalars().encode(job, inputs, places)
    }

    fn works_in_place(&self, inputs: &Inputs, place: &RawView) -> Result<bool> {
        self.sorter.works_in_place(inputs, place)
    }

    fn counted(&self, operands: &Operands) -> Built<Option<Graph>> {
        self.sorter.counted(operands)
    }
}
