//! Chooses the kernels and their sizes, as pure functions of a shape, the device's limits and the tuning.

#[cfg(not(target_family = "wasm"))]
mod one_pass;
#[cfg(test)]
mod tests;

#[cfg(not(target_family = "wasm"))]
pub(crate) use one_pass::OnePass;
use wycl_engine::internal::{Limits, Lines, MAX_IN_DISPATCH, SortTile, Tuning};
use wycl_runtime::Queue;

use crate::keys::Keys;

/// What a radix sort's pass takes of a key, and the counts of a node in its tree.
pub(crate) const DIGIT_BITS: u32 = 8;
pub(crate) const DIGITS: u64 = 1 << DIGIT_BITS;
/// Four levels of 16.
const MAX_PIECES: u64 = 1 << 16;
/// What `lib/sums.wgsl` takes at most, and a little more for a kernel's own.
const SUMS_BYTES: u32 = 4 * (256 + 16) + 32;
/// A counter has a bit for each invocation of a team, in its high half.
const MAX_COUNTING_TEAM: u32 = 16;
/// The most entries that an invocation of `top/bests.wgsl` keeps.
const MAX_KEPT: u64 = 16;

pub(crate) struct Planner {
    pub(crate) limits: Limits,
    pub(crate) tuning: Tuning,
}

/// The lines of a call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) lines: u64,
    /// The elements of a line, or of all segments together.
    pub(crate) len: u64,
    pub(crate) key_bytes: u32,
    pub(crate) key_words: u32,
    pub(crate) are_columns: bool,
    pub(crate) are_segments: bool,
    /// Whether one dispatch reaches all of a line.
    pub(crate) are_whole: bool,
}

/// A sort in workgroup memory, as `lib/network.wgsl` has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Network {
    pub(crate) slots: u32,
    pub(crate) lanes: u32,
}

impl Network {
    pub(crate) fn groups(self, lines: u64) -> u64 {
        lines.div_ceil((self.slots / 8 / self.lanes).into())
    }
}

/// The passes of a radix sort that never waits, as `lib/digit_tree.wgsl` has them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Radix {
    pub(crate) scatter: Scatter,
    pub(crate) pieces: u64,
    pub(crate) piece_len: u64,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum Scatter {
    Tiles(Tile),
    Serially { group_size: u32 },
}

/// The settings of `lib/sorted_tile.wgsl`.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Tile {
    pub(crate) teams: u32,
    pub(crate) team_size: u32,
    pub(crate) share: u32,
}

impl Tile {
    pub(crate) fn len(self) -> u64 {
        (self.teams * self.team_size * self.share).into()
    }

    pub(crate) fn own_digits(self) -> u32 {
        (DIGITS as u32).div_ceil(self.teams * self.team_size)
    }
}

impl Radix {
    /// The words that each level of the tree has for a line.
    pub(crate) fn level_words(self) -> impl Iterator<Item = u64> {
        std::iter::successors(Some(self.pieces), |&nodes| (nodes > 16).then(|| nodes.div_ceil(16)))
            .map(|nodes| nodes * DIGITS)
    }
}

/// One dispatch of `top/bests.wgsl`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) chunk_len: u64,
    /// Those of a line, or in the first step over segments those of all.
    pub(crate) chunks: u64,
    /// The parts of a chosen chunk, or 0 in the first step.
    pub(crate) fan: u64,
    pub(crate) kept: u32,
    pub(crate) group_size: u32,
    pub(crate) depth: u32,
    pub(crate) lanes: u32,
}

impl Step {
    /// Those of a line, or in the first step over segments those of all.
    pub(crate) fn candidates(self) -> u64 {
        self.chunks * u64::from(self.kept)
    }
}

#[derive(Debug)]
pub(crate) enum TopPlan {
    /// Invocations keep their best entries in registers.
    Few(Step),
    /// The lines are sorted.
    Network(Network),
    /// Each step cuts the best chunks of the last into finer ones, down to single elements or to chunks that give k each.
    Descent(Vec<Step>),
    /// A search finds the last key, and what goes before that is sorted.
    Selection(Search),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum QuantilePlan {
    /// Workgroups sort the lines.
    Network(Network),
    /// A radix sort does.
    Sort,
    /// Each quantile is searched for.
    Search,
}

/// A selection, as `lib/tally.wgsl` has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Search {
    pub(crate) group_size: u32,
    pub(crate) digit_bits: u32,
    pub(crate) depth: u32,
    /// A line with no more elements than this, in one box, is left to one workgroup.
    pub(crate) piece_len: u64,
    /// Such lines that a workgroup takes in turn.
    pub(crate) lines_each: u64,
}

impl Search {
    /// The words that a search keeps between dispatches.
    pub(crate) fn words(self) -> u64 {
        (1 << self.digit_bits) + 10
    }
}

fn power_of_two_up_to(most: u64) -> u32 {
    1 << most.clamp(1, 1 << 30).ilog2()
}

impl Planner {
    pub(crate) fn of(queue: &Queue) -> Self {
        Self { limits: Limits::of(queue), tuning: Tuning::of(queue) }
    }

    pub(crate) fn shape_of(&self, lines: &Lines, keys: &Keys) -> Shape {
        Shape {
            lines: lines.count(),
            len: lines.len(),
            key_bytes: keys.scalar.size(),
            key_words: keys.words(),
            are_columns: lines.are_columns(),
            are_segments: lines.bounds.is_some(),
            are_whole: lines.reach_whole_lines(&self.limits),
        }
    }

    pub(crate) fn group_size(&self) -> u32 {
        power_of_two_up_to(self.tuning.group_size.min(self.limits.group_size).into())
    }

    pub(crate) fn depth(&self) -> u32 {
        self.tuning.order.depth
    }

    /// The most elements that a loop may give one invocation, where it has `others` like it.
    fn most_each(&self, others: u64) -> u64 {
        self.limits.loop_trips * 3 / 4 / others
    }

    /// The most entries of `words` that a workgroup can sort.
    fn network_capacity(&self, words: u32) -> u32 {
        let most = (self.limits.local_bytes / (4 * words)).min(8 * self.limits.group_size);
        power_of_two_up_to(most.min(self.tuning.order.network_len).into())
    }

    /// How a workgroup sorts lines of `len` entries of `words` each, if it can.
    pub(crate) fn network(&self, len: u64, words: u32) -> Option<Network> {
        let (padded, capacity) = (len.max(8).next_power_of_two(), self.network_capacity(words));
        let slots = (padded as u32).max(self.tuning.order.network_slots.min(capacity));
        (padded <= capacity.into()).then_some(Network { slots, lanes: padded as u32 / 8 })
    }

    /// The lines of `len` elements that a radix sort takes at once.
    pub(crate) fn batch_lines(&self, len: u64) -> u64 {
        (self.tuning.order.batch_len / len).min(self.limits.binding_bytes / (8 * DIGITS)).max(1)
    }

    /// The scratch copies in which `count` pairs of `words` each are packed between the `passes` of a sort.
    pub(crate) fn packed_copies(&self, count: u64, words: u32, passes: u32) -> u32 {
        let tuning = &self.tuning.order;
        let affordable = if 16 * count <= tuning.most_copy_bytes { 2 } else { 1 };
        let fits = words > 1 && 8 * count <= self.limits.binding_bytes;
        if fits { tuning.packed_copies.min(affordable).min(passes - 1) } else { 0 }
    }

    /// The tile nearest to the `wanted` one that leaves `spare_bytes` of workgroup memory, for pairs of `pair_bytes`.
    fn tile(&self, wanted: SortTile, pair_bytes: u32, spare_bytes: u32) -> Option<Tile> {
        let (words, team_size) =
            (self.limits.local_bytes.saturating_sub(spare_bytes) / 4, wanted.team_size);
        let most = wanted
            .teams
            .min(words / DIGITS as u32)
            .min(self.limits.group_size.checked_div(team_size)?);
        let teams = Some(power_of_two_up_to(most.into())).filter(|&teams| teams >= 4)?;
        let share = if pair_bytes > 8 { wanted.wide_share } else { wanted.share };
        Some(Tile {
            teams,
            team_size,
            share: share.min((words - DIGITS as u32) / (teams * team_size)).max(1),
        })
    }

    /// For lines whose pairs have `pair_bytes` each.
    pub(crate) fn radix(&self, lines: u64, len: u64, pair_bytes: u32) -> Radix {
        let (limits, tuning) = (&self.limits, &self.tuning.order);
        let wanted = SortTile {
            team_size: tuning.sort_tile.team_size.min(MAX_COUNTING_TEAM),
            ..tuning.sort_tile
        };
        let (scatter, grain, longest) = match self.tile(wanted, pair_bytes, 0) {
            Some(tile) => (Scatter::Tiles(tile), tile.len(), u64::MAX),
            None => {
                let room = (limits.local_bytes / (4 * DIGITS as u32)).saturating_sub(1);
                let group_size = power_of_two_up_to(room.min(limits.group_size).min(8).into());
                (
                    Scatter::Serially { group_size },
                    16 * DIGITS,
                    u64::from(group_size) * self.most_each(2),
                )
            }
        };
        // Beyond what keeps the device busy, the counts take at most a 50th of the data's memory.
        let affordable =
            (len * u64::from(pair_bytes) / (200 * DIGITS)).max(tuning.busy_sort_groups / lines);
        let wanted = (tuning.sort_groups / lines).min(affordable).max(len.div_ceil(longest));
        // The counts of all lines share a binding, with their upper levels for up to eight passes.
        let room = limits.binding_bytes / (8 * DIGITS * lines.max(1));
        let piece_len = len.div_ceil(wanted.min(room).clamp(1, MAX_PIECES)).next_multiple_of(grain);
        Radix { scatter, pieces: len.div_ceil(piece_len), piece_len }
    }

    /// The search for the last of `k`, if that is faster than a descent or a sort of whole lines.
    fn selection(&self, shape: Shape, k: u64) -> Option<Search> {
        let (tuning, capacity) =
            (&self.tuning.order, u64::from(self.network_capacity(shape.key_words + 1)));
        let gains = match shape.len <= capacity {
            true => shape.lines >= tuning.many_lines && 4 * k <= shape.len,
            // A descent to so many candidates takes dozens of dispatches.
            false if 4 * k > capacity && shape.lines * shape.len <= 2 * tuning.batch_len => true,
            false => shape.len <= tuning.selected_share * k,
        };
        let search = self.search(shape, 8 * shape.key_bytes, 1);
        let line_words = if shape.len > search.piece_len {
            search.words().max(2 * shape.len.div_ceil(search.piece_len))
        } else {
            4
        };
        let fits = 4 * shape.lines * line_words <= self.limits.binding_bytes
            && shape.len.div_ceil(search.piece_len) <= self.most_each(2)
            && search.piece_len / u64::from(search.group_size * search.depth.min(8))
                <= self.most_each(40);
        (k >= tuning.selected_k && gains && fits).then_some(search)
    }

    /// Unless `all_count`, a mask or a length on the device may leave out elements.
    pub(crate) fn top(&self, shape: Shape, k: u64, all_count: bool) -> TopPlan {
        let (tuning, entry_words) = (&self.tuning.order, shape.key_words + 1);
        let (capacity, is_plain) =
            (u64::from(self.network_capacity(entry_words)), shape.are_whole && !shape.are_segments);
        if is_plain && k <= MAX_KEPT && k.next_power_of_two() * shape.len <= tuning.few_len {
            return TopPlan::Few(self.step(shape, shape.len, 1, 0, k.next_power_of_two() as u32));
        }
        if let Some(search) = (is_plain && all_count).then(|| self.selection(shape, k)).flatten() {
            return TopPlan::Selection(search);
        }
        // With few lines the dispatches take the time, and with many the sorts of their candidates do.
        let floor = if shape.lines < tuning.many_lines { tuning.network_slots.into() } else { 0 };
        let candidates = if 4 * k <= capacity {
            (8 * k).next_power_of_two().max(floor).min(capacity)
        } else {
            32 * k
        };
        if let Some(network) =
            self.network(shape.len, entry_words).filter(|_| is_plain && shape.len <= 2 * candidates)
        {
            return TopPlan::Network(network);
        }

        let mean_len = if shape.are_segments { shape.len / shape.lines } else { shape.len };
        let kept = k.next_power_of_two();
        if shape.are_segments
            && k <= MAX_KEPT
            && mean_len > kept
            && kept * mean_len <= tuning.few_len
        {
            // A long segment among them gives a few candidates for each of its chunks.
            let chunk_len = (8 * mean_len).max(64 * kept).min(self.most_each(2));
            let step =
                self.step(shape, mean_len, shape.lines + shape.len / chunk_len, 0, kept as u32);
            return TopPlan::Descent(vec![Step { chunk_len, ..step }]);
        }
        let longest = u64::from(self.most_lanes(shape, self.group_size())) * self.most_each(2);
        let fans = fans(mean_len.div_ceil(candidates).clamp(1, longest), candidates / k);
        let mut chunk_len: u64 = fans.iter().product();
        let chunks = if shape.are_segments {
            shape.lines + shape.len / chunk_len
        } else {
            shape.len.div_ceil(chunk_len)
        };
        let mut steps = vec![self.step(shape, chunk_len, chunks, 0, 1)];
        for fan in fans {
            chunk_len /= fan;
            steps.push(self.step(shape, chunk_len, k * fan, fan, 1));
        }
        TopPlan::Descent(steps)
    }

    /// Columns need teams side by side, to read whole sectors of the cache.
    fn most_lanes(&self, shape: Shape, group_size: u32) -> u32 {
        (group_size / if shape.are_columns { power_of_two_up_to(shape.lines.min(8)) } else { 1 })
            .max(1)
    }

    fn step(&self, shape: Shape, chunk_len: u64, chunks: u64, fan: u64, kept: u32) -> Step {
        let room = self.limits.local_bytes / (4 * kept * (shape.key_words + 1));
        let group_size = power_of_two_up_to(
            room.min(self.group_size()).min(if kept > 2 { 128 } else { 256 }).into(),
        );
        let depth = self.depth().min(8).min(64 / kept);
        let teams = if shape.are_segments && fan == 0 { chunks } else { chunks * shape.lines };
        // Lanes cost a merge, so they are only as many as keep the device busy and its loads together.
        let busy = self.tuning.order.busy_invocations / teams.max(1);
        let together = if shape.are_columns { 1 } else { self.tuning.order.row_lanes };
        let wanted = (chunk_len / (32 * u64::from(kept)))
            .max(busy.max(together).min(chunk_len / u64::from(depth)));
        let lanes = power_of_two_up_to(wanted).min(self.most_lanes(shape, group_size));
        Step { chunk_len, chunks, fan, kept, group_size, depth, lanes }
    }

    /// The way to so many `shares` of each line. Entries have tags where elements may be left out.
    pub(crate) fn quantiles(
        &self,
        shape: Shape,
        shares: u64,
        has_tags: bool,
        is_masked: bool,
    ) -> QuantilePlan {
        let (tuning, is_plain) = (&self.tuning.order, shape.are_whole && !shape.are_segments);
        let network = self.network(shape.len, shape.key_words + u32::from(has_tags));
        let are_many = shares >= tuning.sorted_shares;
        let fits =
            shape.lines * shape.len * u64::from(shape.key_bytes) <= self.limits.binding_bytes;
        match network {
            Some(network) if is_plain && (are_many || shape.len <= tuning.sorted_quantile_len) => {
                QuantilePlan::Network(network)
            }
            _ if is_plain
                && are_many
                && fits
                && !is_masked
                && shape.lines * shape.len <= MAX_IN_DISPATCH =>
            {
                QuantilePlan::Sort
            }
            _ => QuantilePlan::Search,
        }
    }

    /// The selection of `searches` quantiles in each line, with keys of `key_bits`.
    pub(crate) fn search(&self, shape: Shape, key_bits: u32, searches: u64) -> Search {
        let (tuning, depth) = (&self.tuning.order, self.depth());
        let mean_len = if shape.are_segments { shape.len / shape.lines } else { shape.len };
        let group_size = self.group_size().min(power_of_two_up_to(mean_len / 8).max(32));
        // One workgroup may make eight rounds.
        let longest = u64::from(group_size * depth) * self.most_each(10);
        let piece_len = if shape.are_whole
            && !shape.are_segments
            && shape.lines * searches >= tuning.many_lines
        {
            shape.len.min(tuning.lone_search_len)
        } else {
            (if shape.are_segments { 1 } else { shape.lines } * shape.len / tuning.search_groups)
                .max(tuning.search_piece_len)
        };
        let piece_len = piece_len.clamp(1, longest);

        // Wide digits save a round, where a line has enough elements to pay for their bins.
        let is_alone = shape.are_whole && shape.len <= piece_len;
        let pays =
            !shape.are_segments && shape.len >= if is_alone { 1 << 14 } else { searches << 16 };
        let fits = 4 * (1 << 11) + SUMS_BYTES <= self.limits.local_bytes && group_size >= 64;
        let digit_bits = if pays && fits && key_bits >= 32 { 11 } else { 8 };

        // Offsets with a length on the device have room for a segment an element, and most of those are empty.
        let trips = (piece_len / u64::from(group_size * depth)
            + (3 << digit_bits) / u64::from(group_size)
            + 4)
            * u64::from(key_bits.div_ceil(digit_bits));
        let most = if shape.are_segments && mean_len < 2 { group_size.min(32) } else { 1 };
        let lines_each = (self.limits.loop_trips / trips).clamp(1, most.into());
        Search { group_size, digit_bits, depth, piece_len, lines_each }
    }
}

/// The fewest factors up to `most`, as even as can be, whose product is at least `wanted`.
fn fans(wanted: u64, most: u64) -> Vec<u64> {
    let count =
        (0..).find(|&count| most.saturating_pow(count) >= wanted).expect("`most` is above 1");
    let mut left = wanted;
    let next = |steps_left: u32| {
        let fan = (1..=most).find(|fan| fan.saturating_pow(steps_left) >= left).unwrap_or(most);
        left = left.div_ceil(fan);
        fan
    };
    (1..=count).rev().map(next).collect()
}
