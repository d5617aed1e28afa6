// Finds the total of all earlier tiles by look-back, for any operator.
//
// The totals on the board form a tree of a few levels. A node of the first is a tile, and one of the next has WINDOW of
// those. Its last tile posts it, as the fold of its children from the first to the last. What lies before a tile is the
// same fold of the earlier siblings at each level. So every sum is short, and is grouped alike on every run.
//
// The board starts as zeros. It has all tiles' nodes, then those of the next level, and so on. Invocation 0 posts. The kernel declares `Total`, `no_total`, `joined`, `to_words` and `from_words`. It also
// declares `fold_tile(local, tile)`, which has a barrier, and returns the tile's total to every invocation.
//
// Uses: lib/look_back

// WINDOW is a power of two, and the product of these is at most GROUP_SIZE.
const TILE_LEVELS: u32 = 4;
const WINDOW: u32 = 32;
// The words of a total, and those from one node to the next.
const TOTAL_WORDS: u32 = 1;
const NODE_WORDS: u32 = 32;
// Each word of a node has this bit once it is posted. One more word holds the bits that this displaces.
const POSTED = 0x80000000u;

alias TotalWords = array<u32, TOTAL_WORDS>;

// Invocation n reads sibling n % WINDOW of level n / WINDOW. The first place of each level then gets their fold.
var<workgroup> siblings: array<TotalWords, TILE_LEVELS * WINDOW>;

fn shift_of(level: u32) -> u32 { return level * countTrailingZeros(WINDOW); }

fn node_start(level: u32, node: u32) -> u32 {
    var number = node;
    for (var each = 0u; each < TILE_LEVELS - 1u; each++) { number += select(0u, wycl_params.look_back.tiles >> shift_of(each), each < level); }
    return number * NODE_WORDS;
}

fn post_node(level: u32, tile: u32, total: Total) {
    let first = node_start(level, tile >> shift_of(level));
    let words = to_words(total);
    var displaced = POSTED;
    for (var each = 0u; each < TOTAL_WORDS; each++) {
        post(first + each, words[each] | POSTED);
        displaced |= (words[each] >> 31u) << each;
    }
    post(first + TOTAL_WORDS, displaced);
}

// If the node is not there after so many `tries`, its last tile is missing.
fn await_node(level: u32, node: u32, tries: u32) -> TotalWords {
    let first = node_start(level, node);
    var words: TotalWords;
    var posted = 0u;
    for (var tried = 0u; tried < tries && posted == 0u; tried++) {
        let displaced = peek(first + TOTAL_WORDS);
        posted = displaced & POSTED;
        for (var each = 0u; each < TOTAL_WORDS; each++) {
            let word = peek(first + each);
            posted &= word;
            words[each] = (word & ~POSTED) | ((displaced >> each) << 31u);
        }
    }
    if posted == 0u { miss(((node + 1u) << shift_of(level)) - 1u); }
    return words;
}

// Folds the earlier siblings of a tile at the levels from `low` up to `high`. Returns a missing tile, or NO_TILE.
fn fold_siblings(local: u32, tile: u32, low: u32, high: u32, tries: u32) -> u32 {
    let level = local / WINDOW;
    let takes_part = level >= low && level < high;
    if takes_part {
        let node = tile >> shift_of(level);
        var words = to_words(no_total());
        if local % WINDOW < node % WINDOW { words = await_node(level, node - node % WINDOW + local % WINDOW, tries); }
        siblings[local] = words;
    }
    workgroupBarrier();
    if takes_part && local % WINDOW == 0u {
        var total = no_total();
        for (var each = 0u; each < WINDOW - 1u; each++) { total = joined(total, from_words(siblings[local + each])); }
        siblings[local] = to_words(total);
    }
    return missing_tile();
}

// After `look_back`, the total of the earlier siblings at one level.
fn earlier_tiles(level: u32) -> Total { return from_words(siblings[level * WINDOW]); }

// The same at all levels, and then `own`.
fn with_earlier_tiles(own: Total) -> Total {
    var total = own;
    for (var each = 0u; each < TILE_LEVELS; each++) { total = joined(earlier_tiles(each), total); }
    return total;
}

// Posts a tile, and each node that it ends. For the workgroup's own tile it goes on to fold all levels. Returns a
// missing tile, or NO_TILE.
fn settle(local: u32, tile: u32, tile_total: Total, is_own: bool, tries: u32) -> u32 {
    var total = tile_total;
    var lacking = NO_TILE;
    for (var level = 0u; level < TILE_LEVELS; level++) {
        if local == 0u && !(is_own && is_withheld(tile)) { post_node(level, tile, total); }
        let ends_parent = level + 1u < TILE_LEVELS && ((tile >> shift_of(level)) + 1u) % WINDOW == 0u;
        if !ends_parent && !is_own { break; }
        // A parent is posted before the levels above it are read, or the parents would wait for each other in one chain.
        lacking = fold_siblings(local, tile, level, select(TILE_LEVELS, level + 1u, ends_parent), tries);
        if !ends_parent || lacking != NO_TILE { break; }
        total = joined(earlier_tiles(level), total);
    }
    return lacking;
}

// Folds the tile `own`, and returns its total once `earlier_tiles` is ready. The last `fold_tile` was of that tile.
//
// A missing tile goes through the same code, and so gets the same bits. It may miss another in turn, at a lower level.
// So a round more than there are levels settles one more tile, after which the workgroup starts its own afresh.
fn look_back(local: u32, own: u32) -> Total {
    var tile = own;
    var tries = wycl_params.look_back.patience;
    var total: Total;
    loop {
        forget_misses(local);
        total = fold_tile(local, tile);
        let lacking = settle(local, tile, total, tile == own, tries);
        if lacking == NO_TILE && tile == own { break; }
        tile = select(lacking, own, lacking == NO_TILE);
        tries = 1u;
        // The workgroup must see what it has posted.
        storageBarrier();
        workgroupBarrier();
    }
    return total;
}
