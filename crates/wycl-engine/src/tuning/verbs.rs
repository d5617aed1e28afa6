//! The numbers that belong to one family of verbs.

/// A radix sort's tile, as `lib/sorted_tile.wgsl` has it.
#[derive(Clone, Copy, Debug, Hash)]
pub struct SortTile {
    /// The most teams, and the invocations of each. Both are powers of two. With no teams, there are no such tiles.
    pub teams: u32,
    pub team_size: u32,
    /// The most pairs that an invocation holds, of up to two words and of three.
    pub share: u32,
    pub wide_share: u32,
}

/// The numbers for sorts, top-k and quantiles.
#[derive(Clone, Debug)]
pub struct OrderTuning {
    /// The loads that an invocation has in flight.
    pub depth: u32,
    /// The entries that a workgroup sorts, unless one line has more; and the longest line that it sorts.
    pub network_slots: u32,
    pub network_len: u32,
    /// For a pass of a radix sort that never waits. With no teams, each invocation takes its share in order.
    pub sort_tile: SortTile,
    /// The scratch copies in which pairs are packed between passes: 0, 1 or 2.
    pub packed_copies: u32,
    /// With two, they may take this much.
    pub most_copy_bytes: u64,
    /// The workgroups that a pass of a radix sort should have at most, and those that keep the device busy.
    pub sort_groups: u64,
    pub busy_sort_groups: u64,
    /// The elements of the lines that a radix sort takes at once.
    pub batch_len: u64,
    /// Invocations keep a line's best entries in registers, if its length times their number is at most this.
    pub few_len: u64,
    /// The fewest invocations that share a chunk of a row, and the invocations that keep the device busy.
    pub row_lanes: u64,
    pub busy_invocations: u64,
    /// So many lines keep the device busy with a workgroup each.
    pub many_lines: u64,
    /// The longest line that is sorted for its quantiles, and the longest of many that one workgroup searches.
    pub sorted_quantile_len: u64,
    pub lone_search_len: u64,
    /// For so many quantiles or more, longer lines are sorted too.
    pub sorted_shares: u64,
    /// A top-k searches for its last key from this k on, in lines of up to so many times k.
    pub selected_k: u64,
    pub selected_share: u64,
    /// Other lines are cut until a round has about this many workgroups, into pieces of at least this length.
    pub search_groups: u64,
    pub search_piece_len: u64,
}

/// The numbers for histograms and reductions by key.
#[derive(Clone, Debug)]
pub struct KeyedTuning {
    /// The words that an invocation has in flight. With 0, a plain loop takes one element at a time.
    pub words_in_flight: u32,
    /// A workgroup has an invocation for this many words of its cells, and at least `group_size`.
    pub words_an_invocation: u32,
    pub group_size: u32,
    /// The words of cells that a workgroup fills with copies, and the most that it takes for one copy.
    pub usual_words: u32,
    pub most_words: u32,
    /// The most copies side by side, of one line's cells or of several lines'.
    pub side: u32,
    /// Lines are cut until a dispatch has about this many workgroups.
    pub groups: u64,
    /// The fewest elements of a piece, for each word that its workgroup must add to the whole.
    pub elements_a_word: u64,
    /// The words that a workgroup usually takes for accumulators of each invocation's own, the most that it takes
    /// for an operator without atomics, and what its size is a multiple of.
    pub few_words: u32,
    pub most_few_words: u32,
    pub few_grain: u32,
    /// From so many elements on, keys whose cells do not fit workgroup memory are sorted: those of scalars, and those of rows.
    pub sorted_scalars: u64,
    pub sorted_rows: u64,
    /// The most sorted rows that an invocation takes, a power of two.
    pub chunk_len: u64,
}

/// The numbers for windows.
#[derive(Clone, Copy, Debug)]
pub struct WindowTuning {
    /// Windows are folded each by itself if an element lies in at most so many.
    pub most_overlap: u64,
    /// The windows that an invocation then takes.
    pub batch: u32,
    pub group_size: u32,
    /// The most slots of a lane, which are odd, and the most workgroup memory of a tile.
    pub share: u32,
    pub tile_bytes: u32,
    /// The most slots of a lane in a tile with a gap.
    pub gap_share: u32,
    /// A larger accumulator takes half the share, and twice the group.
    pub narrow_bytes: u32,
}

/// The numbers for maps that take reductions of their own rows.
#[derive(Clone, Copy, Debug)]
pub struct RowTuning {
    /// A workgroup's invocations, unless one row has more. These three are powers of two.
    pub group_size: u32,
    /// The most lanes of a row, and those where so few would leave the device idle.
    pub most_lanes: u32,
    pub lone_lanes: u32,
    /// A lane holds up to so many bytes, if that leaves a row so many lanes.
    pub lane_bytes: u32,
    pub least_lanes: u64,
    /// The longest row of one to eight, and that of many.
    pub lone_row_bytes: u64,
    pub most_row_bytes: u64,
    /// That of many rows whose elements fill words, so that memory limits them.
    pub cached_row_bytes: u64,
}
