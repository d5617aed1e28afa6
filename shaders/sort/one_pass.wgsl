// A whole pass of a radix sort, after `census.wgsl`. A workgroup has one tile, which is its piece. It loads
// and ranks the tile, posts its count of each digit, and orders it. It then looks back for the earlier tiles' counts, and
// writes the pairs.
//
// The board has a word for each line, tile and digit. That holds the tile's count, and later the count up to the tile's end. Counts
// are integers, so it does not matter which of the two a reader finds.
//
// Uses: lib/sorted_tile, lib/look_back

// Whether each team is a sub-group.
const RANKS_BY_BALLOTS: bool = true;
// The earlier tiles that an invocation reads at once.
const AT_ONCE: u32 = 8;

// Each pass flips this bit of every word that a later tile reads, so the board is cleared only once.
const PARITY = 0x80000000u;
const INCLUDES_EARLIER = 0x40000000u;
const COUNT = INCLUDES_EARLIER - 1u;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    pairs: Pairs,
    look_back: LookBack,
    sorting: Pass,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> board: array<atomic<u32>>;

// The word of the board at which the line starts.
var<private> line_start: u32;

fn team_barrier() {
    if RANKS_BY_BALLOTS { subgroupBarrier(); } else { workgroupBarrier(); }
}

fn rank_by_ballots(counter: u32, lane: u32) -> u32 {
    var peers = ~0u >> (32u - TEAM_SIZE);
    for (var each = 0u; each < 8u; each++) {
        let has_bit = (counter & (1u << each)) != 0u;
        peers &= subgroupBallot(has_bit).x ^ select(~0u, 0u, has_bit);
    }
    let before = atomicLoad(&slots[counter]);
    let earlier = countOneBits(peers & ((1u << lane) - 1u));
    team_barrier();
    if earlier == 0u { atomicStore(&slots[counter], before + countOneBits(peers)); }
    team_barrier();
    return before + earlier;
}

fn rank_in_team(counter: u32, lane: u32) -> u32 {
    if RANKS_BY_BALLOTS { return rank_by_ballots(counter, lane); } else { return rank_by_counters(counter, lane); }
}

fn parity() -> u32 { return ~wycl_params.sorting.pass_number << 31u; }

fn post_count(tile: u32, digit: u32, bits: u32) { post(line_start + tile * DIGITS + digit, parity() | bits); }

// The `sum` of a digit's counts so far, and the tiles that are `left` before those.
struct Looking { sum: u32, left: u32 }

// Goes back until it has all earlier tiles, or has found no count so many times.
fn look_further(start: Looking, digit: u32, tries: u32) -> Looking {
    var looking = start;
    var tried = 0u;
    while looking.left > 0u && tried < tries {
        var words: array<u32, AT_ONCE>;
        for (var each = 0u; each < AT_ONCE; each++) { words[each] = peek(line_start + (max(looking.left, each + 1u) - 1u - each) * DIGITS + digit); }
        var goes_on = true;
        for (var each = 0u; each < AT_ONCE; each++) {
            goes_on &= (looking.left > 0u) & ((words[each] & PARITY) == parity());
            looking.sum += select(0u, words[each] & COUNT, goes_on);
            looking.left -= select(0u, select(1u, looking.left, (words[each] & INCLUDES_EARLIER) != 0u), goes_on);
        }
        tried += u32(!goes_on);
    }
    return looking;
}

// Counts the digits of an earlier tile, in the words after the ordered one.
fn count_tile(local: u32, line: Line, tile: u32, place: u32) {
    for (var digit = local; digit < DIGITS; digit += GROUP_SIZE) { atomicStore(&slots[TILE + digit], 0u); }
    workgroupBarrier();
    for (var n = local; n < TILE; n += GROUP_SIZE) { atomicAdd(&slots[TILE + digit_of(pair_at(line, tile * TILE + n).bits, place)], 1u); }
    workgroupBarrier();
}

// The earlier tiles' keys with each of the invocation's digits. Each round after the first takes it past one more tile.
fn look_back(local: u32, piece: Piece, place: u32, in_tile: ByDigit) -> ByDigit {
    var lookings: array<Looking, OWN_DIGITS>;
    for (var each = 0u; each < OWN_DIGITS; each++) { lookings[each].left = piece.number; }
    var tries = wycl_params.look_back.patience;
    loop {
        if local < KEEPERS {
            for (var each = 0u; each < OWN_DIGITS; each++) {
                let digit = OWN_DIGITS * local + each;
                lookings[each] = look_further(lookings[each], digit, tries);
                if lookings[each].left > 0u {
                    miss(lookings[each].left - 1u);
                } else if !is_withheld(piece.number) {
                    post_count(piece.number, digit, INCLUDES_EARLIER | (lookings[each].sum + in_tile[each]));
                }
            }
        }
        let lacking = missing_tile();
        if lacking == NO_TILE { break; }

        forget_misses(local);
        count_tile(local, piece.line, lacking, place);
        for (var each = 0u; each < OWN_DIGITS; each++) {
            if local < KEEPERS && lookings[each].left == lacking + 1u {
                let count = atomicLoad(&slots[TILE + OWN_DIGITS * local + each]);
                // The tile may never post, and the next pass needs its parity. If this overwrites more, readers only go further.
                post_count(lacking, OWN_DIGITS * local + each, count);
                lookings[each] = Looking(lookings[each].sum + count, lacking);
            }
        }
        tries = 1u;
    }
    var earlier: ByDigit;
    for (var each = 0u; each < OWN_DIGITS; each++) { earlier[each] = lookings[each].sum; }
    return earlier;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if tile_of(id) == NO_TILE { return; }
    let piece = piece_at(tile_of(id));
    let duty = duty_for(counts[wycl_params.sorting.varying_at]);
    if !duty.sorts || piece.begin == piece.end {
        if duty.copies { copy_piece(local, piece); }
        return;
    }
    line_start = piece.line.number * wycl_params.sorting.pieces * DIGITS;
    forget_misses(local);

    let in_tile = rank_tile(local, piece.line, piece.begin, piece.end, duty.place);
    var in_line: ByDigit;
    if local < KEEPERS {
        for (var each = 0u; each < OWN_DIGITS; each++) {
            if !is_withheld(piece.number) { post_count(piece.number, OWN_DIGITS * local + each, in_tile[each]); }
            in_line[each] = counts[(piece.line.number * wycl_params.sorting.passes + duty.place) * DIGITS + OWN_DIGITS * local + each];
        }
    }
    let shifts = start_teams(local, in_tile, in_line);
    order_tile(local);
    write_tile(local, piece.line, piece.end - piece.begin, duty.place, shifts, look_back(local, piece, duty.place, in_tile));
}
