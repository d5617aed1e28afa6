//! Where windows lie, with no GPU.

use wycl_engine::internal::Grouping;
use wycl_runtime::internal::{check_limit, resolve_axes, sort_few};
use wycl_runtime::{Error, Result};

/// One length, or one for each axis of a window: `64`, `[3, 3]` or a slice.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a `u64` nor a list of them",
    note = "give one length, or an array with one for each axis"
)]
pub trait Lens {
    #[doc(hidden)]
    fn lens(&self) -> Vec<u64>;
}

impl Lens for u64 {
    fn lens(&self) -> Vec<u64> {
        vec![*self]
    }
}

impl<const N: usize> Lens for [u64; N] {
    fn lens(&self) -> Vec<u64> {
        self.into()
    }
}

impl Lens for &[u64] {
    fn lens(&self) -> Vec<u64> {
        self.to_vec()
    }
}

/// Windows as users describe them. Each list but the first may have one entry for all axes.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Geometry {
    pub lens: Vec<u64>,
    pub steps: Vec<u64>,
    pub before: Vec<u64>,
    pub after: Vec<u64>,
}

/// Windows along one axis.
#[derive(Clone, Copy)]
pub(crate) struct Slide {
    pub(crate) axis: usize,
    pub(crate) len: u64,
    pub(crate) step: u64,
    pub(crate) before: u64,
    pub(crate) after: u64,
}

impl Geometry {
    /// Every window of these `lens`, with no padding.
    pub fn of(lens: Vec<u64>) -> Self {
        Self { lens, steps: vec![1], before: vec![0], after: vec![0] }
    }

    /// For the axes that `grouping` names, or else the last ones, of a source of this `shape`. They are in ascending order.
    pub(crate) fn slides<S, O>(
        &self,
        grouping: &Grouping<S, O>,
        shape: &[u64],
    ) -> Result<Vec<Slide>> {
        let count = self.lens.len();
        let axes = match grouping {
            Grouping::Axes(axes) => resolve_axes(axes, shape.len())?,
            Grouping::Whole => resolve_axes(&Vec::from_iter(-(count as i32)..0), shape.len())?,
            _ => return Err(Error::argument("a window", "cannot be given together with segments")),
        };
        if count == 0 || count != axes.len() {
            let cause = format!(
                "needs a length for each of one or more axes, and has {count} for {}",
                axes.len()
            );
            return Err(Error::argument("a window", cause));
        }
        let mut slides = Vec::new();
        for (n, &axis) in axes.iter().enumerate() {
            let entry = |name, list: &[u64]| match *list {
                [all] => Ok(all),
                _ if list.len() == count => Ok(list[n]),
                _ => Err(Error::argument(
                    name,
                    format!("has {} entries for {count} axes", list.len()),
                )),
            };
            let (before, after) =
                (entry("the padding", &self.before)?, entry("the padding", &self.after)?);
            let slide = Slide {
                axis,
                len: self.lens[n],
                step: entry("the step", &self.steps)?,
                before,
                after,
            };
            slide.check(shape[axis])?;
            slides.push(slide.trimmed(shape[axis]));
        }
        sort_few(&mut slides, |slide| slide.axis);
        Ok(slides)
    }
}

impl Slide {
    /// Refuses windows that do not fit `elements` along its axis.
    pub(crate) fn check(&self, elements: u64) -> Result<()> {
        let &Self { axis, len, step, before, after } = self;
        if len == 0 || step == 0 {
            return Err(Error::argument(
                if len == 0 { "a window's length" } else { "the step" },
                "cannot be 0",
            ));
        }
        check_limit("places of padding", before.max(after), u32::MAX.into())?;
        if len > self.padded(elements) {
            let cause = format!(
                "has the length {len}, but axis {axis} has {} places, with any padding",
                self.padded(elements)
            );
            return Err(Error::argument("a window", cause));
        }
        Ok(())
    }

    /// The same windows over up to so many `elements`, without the padding that all of them start or end with.
    fn trimmed(mut self, elements: u64) -> Self {
        let last_start = (self.count(elements) - 1) * self.step;
        let front = self.before.saturating_sub(last_start).min(self.len - 1);
        let back = self.len.saturating_sub(self.before + elements).min(self.len - 1 - front);
        (self.len, self.before, self.after) =
            (self.len - front - back, self.before - front, self.after - back);
        self
    }

    pub(crate) fn padded(&self, elements: u64) -> u64 {
        self.before + elements + self.after
    }

    /// The windows that so many `elements` have.
    pub(crate) fn count(&self, elements: u64) -> u64 {
        self.padded(elements).checked_sub(self.len).map_or(0, |room| room / self.step + 1)
    }

    /// The most windows that one of so many `elements` lies in.
    pub(crate) fn overlap(&self, elements: u64) -> u64 {
        self.len.div_ceil(self.step).min(self.count(elements))
    }

    /// Whether a window has only padding, if there are `elements`.
    pub(crate) fn has_empty_window(&self, elements: u64) -> bool {
        let Some(last) = self.count(elements).checked_sub(1) else { return false };
        elements == 0 || self.before >= self.len || last * self.step >= self.before + elements
    }
}
