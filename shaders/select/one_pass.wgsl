// A flat selection in one pass. A workgroup has one tile, of which an invocation tests every GROUP_SIZE-th element. The
// workgroup counts the bits of those that are kept, and looks back for the count of the earlier tiles. Each invocation then
// stores its kept elements at their ranks. The last tile stores the count.
//
// Uses: lib/kept_bits, lib/sums, lib/earlier_tiles, stubs/selected

// Whether the test reads the items anyway, which then stay in registers. Otherwise only those that are kept are read,
// unless it stores their indices.
const HOLDS_ITEMS: bool = true;
const GIVES_INDICES: bool = false;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    look_back: LookBack,
    len: u32,
    // 1 if the place after the last element is kept too.
    closes: u32,
    // The items that the output has room for, and its address and stride.
    room: u32,
    places: vec2<u32>,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;
@group(0) @binding(3) var<storage, read_write> board: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> count: array<u32>;

var<private> items: array<Item, 32>;
// Each word of the tile's bits, and the number of bits that are set before it.
var<workgroup> ranked_words: array<vec2<u32>, GROUP_SIZE>;

fn to_words(total: u32) -> TotalWords { return TotalWords(total); }
fn from_words(words: TotalWords) -> u32 { return words[0]; }

fn fold_tile(local: u32, tile: u32) -> u32 {
    let len = live_len(axis(ORIGIN), wycl_params.len);
    var own = 0u;
    if len > 0u {
        for (var each = 0u; each < 32u; each++) {
            // Past the end, loads repeat the last element.
            let k = tile * TILE + local + each * GROUP_SIZE;
            let element = load(step_to(axis(ORIGIN), min(k, len - 1u)));
            own |= u32(is_kept(element, min(k, len - 1u), k == 0u) & (k < len)) << each;
            if HOLDS_ITEMS { items[each] = item_of(element); }
        }
    }
    let word = trade_bits(local, own, len - tile * TILE, wycl_params.closes);
    let sums = sum_over_group(local, countOneBits(word));
    ranked_words[local] = vec2(word, sums.before);
    return sums.total;
}

// The rank of the invocation's nth element, or one past all if that is not kept.
fn rank_of(local: u32, n: u32, first_rank: u32) -> u32 {
    let word = ranked_words[local / 32u + n * GROUP_SIZE / 32u];
    let bit = 1u << ((local + n * GROUP_SIZE % 32u) % 32u);
    return select(~0u, first_rank + word.y + countOneBits(word.x & (bit - 1u)), (word.x & bit) != 0u);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let tile = tile_of(id);
    let last_tile = live_len(axis(ORIGIN), wycl_params.len) / TILE;
    if tile > last_tile { return; }

    let total = look_back(local, tile);
    let first_rank = with_earlier_tiles(0u);
    if local == 0u && tile == last_tile { count[0] = first_rank + total; }
    if total == 0u { return; }

    // Go eight at a time, so that any loads are in flight together.
    for (var each_eight = 0u; each_eight < 4u; each_eight++) {
        var ranks: array<u32, 8>;
        for (var each = 0u; each < 8u; each++) {
            let n = 8u * each_eight + each;
            let k = tile * TILE + local + n * GROUP_SIZE;
            ranks[each] = rank_of(local, n, first_rank);
            if GIVES_INDICES {
                items[n] = index_item(k);
            } else if !HOLDS_ITEMS {
                // For all that are not kept it loads the same one, so that a sparse selection reads little.
                items[n] = item_of(load(step_to(axis(ORIGIN), select(tile * TILE, k, ranks[each] != ~0u))));
            }
        }
        for (var each = 0u; each < 8u; each++) {
            if ranks[each] < wycl_params.room { store_item(wycl_params.places.x + ranks[each] * wycl_params.places.y, items[8u * each_eight + each]); }
        }
    }
}
