// The last pass of a selection, after `flags.wgsl` and a scan of its counts. A workgroup copies the kept
// elements of one tile to their places in the output, by way of a list unless it SCATTERS. An element's
// rank is the number of those that are kept before it.
//
// Along an axis, the same elements are taken from every line, and a workgroup has a block of the lines.
// A dispatch has one box of the source and one window of the ranks, and copies what lies in both.
//
// Uses: lib/cursor, lib/sums, stubs/operator, stubs/source, stubs/length, stubs/stored, stubs/kept

// The words of bits in a tile, and the invocations that list or scatter the elements of each.
const WORDS: u32 = 64;
const LISTERS: u32 = 4;
const GROUP_SIZE = WORDS * LISTERS;
const TILE = 32u * WORDS;
// Elements are loaded one by one, and may be stored four at a time.
const RUN = 4u;
const HAS_LINES: bool = true;
// Whether it takes the elements that are not kept, and ranks those after all that are.
const TAKES_DROPPED: bool = true;
// Whether four loads are in flight at once.
const UNROLLS: bool = true;
// Whether elements are narrower than a word, and the four from each multiple of four ranks fill words.
const WRITES_RUNS: bool = true;
// Whether elements are copied with no list. GROUP_SIZE is then a multiple of 32, and there are no lines.
const SCATTERS: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    // The number of the box's first element, and its elements in each line.
    first: u32,
    len: u32,
    // The window's first rank, its ranks, and the bytes from one to the next.
    first_rank: u32,
    ranks: u32,
    rank_stride: u32,
    // The lines, their blocks, and the lines in a block.
    lines: u32,
    blocks: u32,
    block_len: u32,
    // 1 if neighbouring invocations take neighbouring lines, and 0 if they take neighbouring ranks.
    lines_first: u32,
    // The first tile, and the words of `bits` and `counts` at which it has its own.
    first_tile: u32,
    bits_start: u32,
    counts_start: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;
@group(0) @binding(3) var<storage, read> bits: array<u32>;
// For each tile, the elements that are kept up to its end.
@group(0) @binding(4) var<storage, read> counts: array<u32>;

// The places in the tile of the elements to take. The padding spreads its writers over the memory banks.
var<workgroup> list: array<u32, TILE + WORDS>;
// Each word of bits, and the number of bits that are set before it.
var<workgroup> ranked_words: array<vec2<u32>, WORDS>;

// The tile's first element and first rank, and how many it takes; and the block's lines.
struct Work { start: u32, rank: u32, count: u32, first_line: u32, lines: u32 }

// One element to copy. If it is not `is_wanted`, `at` is some element of the box.
struct Move { at: Cursor, to: u32, is_wanted: bool }

fn move_of(work: Work, item: u32) -> Move {
    var n = min(item, work.count * work.lines - 1u);
    var line = axis(ORIGIN);
    if HAS_LINES {
        let lines_first = wycl_params.lines_first != 0u;
        let fast_len = select(work.count, work.lines, lines_first);
        let slow = n / fast_len;
        let fast = n - slow * fast_len;
        line = locate_result(work.first_line + select(slow, fast, lines_first));
        n = select(fast, slow, lines_first);
    }
    let k = work.start + list[n + n / 32u] - wycl_params.first;
    let len = live_len(axis(ORIGIN), wycl_params.len);
    let rank = work.rank + n - wycl_params.first_rank;
    let is_wanted = (item < work.count * work.lines) & (k < len) & (rank < wycl_params.ranks);
    return Move(step_to(line, min(k, len - 1u)), line.output + rank * wycl_params.rank_stride, is_wanted);
}

// Copies the items that lie `gap` apart from `item`.
fn copy_four(work: Work, item: u32, gap: u32) {
    var moves: array<Move, 4>;
    var values: array<op_Value, 4>;
    for (var each = 0u; each < 4u; each++) { moves[each] = move_of(work, item + each * gap); }
    for (var each = 0u; each < 4u; each++) { values[each] = load(moves[each].at); }
    if WRITES_RUNS {
        if moves[0].is_wanted & moves[3].is_wanted {
            store_run(moves[0].to, values);
            return;
        }
    }
    for (var each = 0u; each < 4u; each++) {
        if moves[each].is_wanted { store_element(moves[each].to, values[each]); }
    }
}

// An element, and its rank in the window. One that is not taken has a rank past that.
struct Ranked { value: op_Value, rank: u32 }

// The nth of an invocation's elements, which are GROUP_SIZE apart. For all that are not taken it loads
// the same one, so that a sparse selection reads little.
fn load_ranked(work: Work, local: u32, n: u32) -> Ranked {
    let word = ranked_words[local / 32u + n * (GROUP_SIZE / 32u)];
    let bit = 1u << (local % 32u);
    let first = work.start - wycl_params.first;
    let k = first + local + n * GROUP_SIZE;
    let len = live_len(axis(ORIGIN), wycl_params.len);
    let is_taken = ((word.x & bit) != 0u) & (k < len);
    let value = load(step_to(axis(ORIGIN), select(min(first, len - 1u), k, is_taken)));
    return Ranked(value, select(~0u, work.rank - wycl_params.first_rank + word.y + countOneBits(word.x & (bit - 1u)), is_taken));
}

// Copies each element that is taken straight to its rank, with eight loads in flight.
fn scatter(work: Work, local: u32) {
    for (var n = 0u; n < TILE / GROUP_SIZE; n += 8u) {
        var eight: array<Ranked, 8>;
        for (var each = 0u; each < 8u; each++) { eight[each] = load_ranked(work, local, n + each); }
        for (var each = 0u; each < 8u; each++) {
            let one = eight[each];
            if one.rank < wycl_params.ranks { store_element(axis(ORIGIN).output + one.rank * wycl_params.rank_stride, one.value); }
        }
    }
}

// Lists the elements that are taken. An invocation has some adjacent bits of one `word`.
fn make_list(local: u32, word: u32) {
    let first_bit = local / WORDS * (32u / LISTERS);
    var n = ranked_words[local % WORDS].y + countOneBits(word & ((1u << first_bit) - 1u));
    for (var own = (word >> first_bit) & (~0u >> (32u - 32u / LISTERS)); own != 0u; own &= own - 1u) {
        list[n + n / 32u] = 32u * (local % WORDS) + first_bit + firstTrailingBit(own);
        n++;
    }
}

// Neighbouring invocations copy to neighbouring places: one element each, or four that fill words.
fn copy_listed(work: Work, local: u32) {
    let items = work.count * work.lines;
    if WRITES_RUNS {
        let skew = work.rank % 4u;
        for (var item = 4u * local; item < items + skew; item += 4u * GROUP_SIZE) { copy_four(work, item - skew, 1u); }
    } else if UNROLLS {
        for (var item = local; item < items; item += 4u * GROUP_SIZE) { copy_four(work, item, GROUP_SIZE); }
    } else {
        for (var item = local; item < items; item += GROUP_SIZE) {
            let one = move_of(work, item);
            if one.is_wanted { store_element(one.to, load(one.at)); }
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }

    // Find the tile and its ranks. A tile that is read first is one that the earlier pass read last.
    let backwards = wycl_params.grid.groups - 1u - group;
    let tile = backwards / wycl_params.blocks;
    var work = Work((wycl_params.first_tile + tile) * TILE, 0u, 0u, 0u, 1u);
    if work.start > 0u { work.rank = counts[wycl_params.counts_start + tile - 1u]; }
    work.count = counts[wycl_params.counts_start + tile] - work.rank;
    var word = bits[wycl_params.bits_start + tile * WORDS + local % WORDS];
    if TAKES_DROPPED {
        work.rank = kept_in_all() + work.start - work.rank;
        work.count = TILE - work.count;
        word = ~word;
    }
    if HAS_LINES {
        work.first_line = (backwards - tile * wycl_params.blocks) * wycl_params.block_len;
        work.lines = min(wycl_params.block_len, wycl_params.lines - work.first_line);
    }
    let len = live_len(axis(ORIGIN), wycl_params.len);
    let is_in_box = len > 0u && work.start < wycl_params.first + len;
    let is_in_window = max(work.rank, wycl_params.first_rank) < min(work.rank + work.count, wycl_params.first_rank + wycl_params.ranks);
    if !is_in_box || !is_in_window { return; }

    let sums = sum_over_group(local, select(0u, countOneBits(word), local < WORDS));
    if local < WORDS { ranked_words[local] = vec2(word, sums.before); }
    workgroupBarrier();
    if SCATTERS {
        scatter(work, local);
    } else {
        make_list(local, word);
        workgroupBarrier();
        copy_listed(work, local);
    }
}
