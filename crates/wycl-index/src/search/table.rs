//! Sorted keys as a table, and the maps that search it.

use wycl_engine::internal::{Built, Graph, Mapping, Tuning, check_fits};
use wycl_runtime::Element;
use wycl_runtime::internal::{ElementType, Origin, ScalarType, Text, check_limit, static_text};
use wycl_shaders::index as wgsl;
use wycl_sort::internal::Direction;

/// A tree is a copy of all keys, which fewer needles than this share of them do not repay.
const KEYS_FOR_A_NEEDLE: u64 = 8;
/// Nor do fewer than so many dispatches' worth. With a tree, 700,000 needles took an H200 twice as long as PyTorch without one.
const TREE_DISPATCHES: u64 = 4;
/// Fewer keys stay in the nearest cache.
const MIN_KEYS_IN_A_TREE: u64 = 1 << 10;
/// The places of a tree's nodes must fit a word.
const MAX_KEYS_IN_A_TREE: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) enum Side {
    Left,
    Right,
}

pub(crate) struct Table {
    /// Each row along its last axis is in order.
    keys: Graph,
    direction: Direction,
    /// The samples of `index/samples.wgsl`, and their levels.
    tree: Option<(Graph, u32)>,
}

impl Table {
    /// `keys` have at least one axis.
    pub(crate) fn of(keys: &Graph, direction: &Direction) -> Built<Self> {
        check_fits(keys.queue(), keys.count(), keys.element().size)?;
        if !direction.parts.is_empty() {
            direction.words(&keys.element(), 1)?;
        }
        Ok(Self { keys: keys.stored(), direction: direction.clone(), tree: None })
    }

    /// The same with a tree, if that pays for so many `needles` in any order.
    pub(crate) fn expecting(mut self, needles: u64) -> Built<Self> {
        let len = self.keys.count();
        let pays = self.keys.shape().len() == 1
            && (MIN_KEYS_IN_A_TREE..=MAX_KEYS_IN_A_TREE).contains(&len)
            && needles
                >= (len / KEYS_FOR_A_NEEDLE)
                    .max(TREE_DISPATCHES * Tuning::of(self.keys.queue()).dispatch_elements);
        if pays && let words @ ..=2 = self.direction.words(&self.keys.element(), 1)?.len() as u64 {
            let levels = len.ilog(5) + 1;
            let nodes: u64 = (0..levels).map(|height| ((len / 5) >> (2 * height)) + 1).sum();
            let vector = <[u32; 4]>::element_type();
            if check_fits(self.keys.queue(), nodes * words, vector.size).is_ok() {
                let samples = self
                    .map(
                        "samples_at(index.lo, sizes.x, sizes.y, sizes.z, len)".into(),
                        vector,
                        Side::Left,
                        None,
                    )
                    .functions(static_text!(wgsl::SAMPLES.concat()))
                    .knowing("sizes", [nodes as u32, levels, len as u32])
                    .knowing_len("len", &self.keys, 0);
                self.tree = Some((samples.broadcast(&[nodes * words]).0?.stored(), levels));
            }
        }
        Ok(self)
    }

    /// A map that has what `stubs/sorted.wgsl` stands for, but for the tree.
    fn map(
        &self,
        body: Text,
        value: impl Into<ElementType>,
        side: Side,
        origin: Option<Origin>,
    ) -> Mapping {
        let Direction { all, parts } = &self.direction;
        let order =
            Text::written(("order", self.keys.element(), all, parts, side), || self.order(side));
        Mapping::own(self.keys.queue(), body, value, origin)
            .functions(order)
            .looking_up("sorted", &self.keys)
    }

    fn order(&self, side: Side) -> String {
        let all = self.direction.words(&self.keys.element(), 1).expect("its parts are checked");
        let words: String = all.iter().map(|word| word.of("key") + ", ").collect();
        let compare =
            |n| format!("is_before = (a[{n}] < b[{n}]) | ((a[{n}] == b[{n}]) & is_before); ");
        format!(
            "{}const WORDS = {}u; const IS_RIGHT = {}; alias Words = array<u32, WORDS>;\n\
             fn words_of(key: sorted_Item) -> Words {{ return Words({words}); }}\n\
             fn precedes(a: Words, b: Words, if_equal: bool) -> bool {{ var is_before = if_equal; {}return is_before; }}",
            wgsl::FLOAT_KEYS,
            all.len(),
            side == Side::Right,
            (0..all.len()).rev().map(compare).collect::<String>(),
        )
    }

    /// A map whose `body` can call `bisect`. A fault that it finds is put down to `origin`.
    pub(crate) fn bisecting(
        &self,
        side: Side,
        body: Text,
        value: ScalarType,
        origin: Option<Origin>,
    ) -> Mapping {
        self.map(body, value, side, origin).functions(static_text!(wgsl::BISECT.concat()))
    }

    /// The map of `needles` that gives `result`. That knows a needle's words as `needle`, its place in its row as `found`,
    /// and the length of that row as `len`.
    pub(crate) fn searching(
        &self,
        needles: &Graph,
        side: Side,
        result: &str,
        value: ScalarType,
    ) -> Mapping {
        let last = self.keys.shape().len() - 1;
        let levels = self.tree.as_ref().map(|(_, levels)| *levels);
        let body = Text::written(("search", levels, last == 0, result), || {
            let find = match levels {
                // With no loop, the loads of several needles can be in flight together.
                Some(levels) => {
                    let steps = (0..levels)
                        .rev()
                        .map(|height| format!("at = descend(at, needle, {height}u, room); "));
                    &format!(
                        "var at = Descent(); {}let found = min(at.found, len);",
                        String::from_iter(steps)
                    )
                }
                None if last == 0 => "let found = bisect(needle, vec2(0u, len));",
                None => {
                    "let row = index.lo / needles_each * keys_each; let found = bisect(needle, row + vec2(0u, len)) - row;"
                }
            };
            format!("let needle = words_of(x); {find} return {result};")
        });
        let map = match self.tree {
            Some(_) => self.map(body, value, side, None),
            None => self.bisecting(side, body, value, None),
        };
        let map = map.with("x", needles).knowing_len("len", &self.keys, last);
        match &self.tree {
            Some((tree, _)) => map
                .functions(static_text!(wgsl::DESCEND.concat()))
                .knowing("room", self.keys.count() as u32)
                .looking_up("tree", tree),
            None if last == 0 => map,
            None => map
                .knowing("needles_each", needles.shape()[last].max(1) as u32)
                .knowing("keys_each", self.keys.shape()[last] as u32),
        }
    }

    /// How many keys of its row go before each of `needles`, as an `integer` that holds their number.
    pub(crate) fn places(&self, needles: &Graph, side: Side, integer: ScalarType) -> Built {
        let last = self.keys.shape().len() - 1;
        if last > 0 {
            check_limit("needles in a search of rows", needles.count(), u32::MAX.into())?;
        }
        let result = if integer.size() == 8 { "Value(found, 0)" } else { "Value(found)" };
        self.searching(needles, side, result, integer)
            .0?
            .paired_with(&self.keys, |axis| (axis < last).then_some(axis))
    }

    /// The same table, with a pass that finds the first key out of order.
    pub(crate) fn checked(self, origin: Option<Origin>) -> Built<Self> {
        let body = "if index.lo % keys_each > 0u && precedes(words_of(x), words_of(sorted_load(index.lo - 1u)), false) \
                    { wycl_private_report_not_sorted(index.lo); } return x;";
        let each = self.keys.shape().last().map_or(1, |&len| len.max(1) as u32);
        let map = self
            .map(body.into(), self.keys.element(), Side::Left, origin)
            .with("x", &self.keys)
            .knowing("keys_each", each);
        Ok(Self { keys: map.0?.stored(), ..self })
    }
}
