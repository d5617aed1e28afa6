//! Sources of bools that say which elements count.

use wycl_runtime::internal::ElementType;
use wycl_runtime::{Element, Error, Result};

use crate::expression::common_shape;
use crate::operator::Spec;
use crate::source::{AsSource, RawSource};
use crate::{Expression, Source};

/// The source of pairs of an element `T` and whether to keep it, in the shape of `source`, and the operator
/// that takes those. After an earlier mask, `source` and `operator` are such already.
pub fn masked<T: Element>(
    source: RawSource,
    operator: Spec,
    mask: RawSource,
) -> Result<(RawSource, Spec)> {
    masked_as(<(T, bool)>::element_type(), source, operator, mask)
}

/// The same, given the type of such a `pair`.
pub fn masked_as(
    pair: ElementType,
    source: RawSource,
    operator: Spec,
    mask: RawSource,
) -> Result<(RawSource, Spec)> {
    let is_first = operator.value != pair;
    check_mask(&mask, &source.shape)?;
    let body = if is_first { "Value(x, keeps)" } else { "Value(x._0, x._1 && keeps)" };
    let pairs = Expression::<bool>::of_type(&source.queue, body, pair.clone());
    let pairs = pairs.taking("x", Ok(source), "the source").taking("keeps", Ok(mask), "the mask");
    Ok((pairs.source()?, if is_first { operator.masked(pair) } else { operator }))
}

/// The bools that `predicate` gives for the elements of `source`, each of which it knows as `x`.
pub fn tested(source: RawSource, predicate: &str) -> Result<RawSource> {
    Expression::<bool>::new(&source.queue, predicate).taking("x", Ok(source), "the source").source()
}

/// What says which elements to keep: WGSL that gives a `bool` for the element `x`, or any [`Source`] of `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither WGSL nor a source of `bool`",
    note = "give a predicate such as `\"x > 0.0\"`, or a buffer, view or expression of `bool`"
)]
pub trait Condition {
    #[doc(hidden)]
    fn bools_for(&self, source: &RawSource) -> Result<RawSource>;
}

impl Condition for &str {
    fn bools_for(&self, source: &RawSource) -> Result<RawSource> {
        tested(source.clone(), self)
    }
}

impl<S: Source<bool>> Condition for S {
    fn bools_for(&self, _: &RawSource) -> Result<RawSource> {
        self.source()
    }
}

fn check_mask(mask: &RawSource, shape: &[u64]) -> Result<()> {
    if common_shape(shape, &mask.shape).as_deref() == Some(shape) {
        return Ok(());
    }
    let (input, expected, found) = ("the mask".into(), shape.to_vec(), mask.shape.clone());
    Err(Error::InvalidShape { input, expected, found })
}

/// `bools`, repeated to `shape` by NumPy's rules.
pub fn broadcast_mask(bools: RawSource, shape: &[u64]) -> Result<RawSource> {
    check_mask(&bools, shape)?;
    if bools.shape == shape {
        return Ok(bools);
    }
    Expression::<bool>::new(&bools.queue, "x")
        .broadcast(shape)
        .taking("x", Ok(bools), "the mask")
        .source()
}
