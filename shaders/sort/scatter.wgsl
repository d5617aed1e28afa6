// The second half of a radix sort's pass, after `count.wgsl`. A workgroup takes its piece a tile at a time. It
// puts a tile in order in workgroup memory, so that neighbouring invocations write to neighbouring places.
//
// A team of 16 invocations ranks 256 adjacent keys, 16 at a time. It has a counter for each digit. The high half
// of that counts the keys so far, and the low half has a bit for each invocation whose present key has the digit.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/digits, lib/digit_counts, lib/sums, lib/pairs, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/pairs

// 4, 8 or 16.
const TEAMS: u32 = 16;
const GROUP_SIZE = 16u * TEAMS;
const TILE = 16u * GROUP_SIZE;
// The adjacent digits that each invocation keeps the books of.
const OWN_DIGITS: u32 = 1;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    pairs: Pairs,
    sorting: Pass,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> counts: array<u32>;

// First the teams' counters, and then one word of each pair at a time.
var<workgroup> slots: array<atomic<u32>, TILE>;
// For each digit, what takes a slot of the ordered tile to its place in the line.
var<workgroup> shifts: array<u32, DIGITS>;

alias Words = array<u32, 16>;

// Puts each of `words` in its slot, and gives the invocation every GROUP_SIZE-th slot.
fn exchange(local: u32, words: Words, own_slots: Words) -> Words {
    workgroupBarrier();
    for (var each = 0u; each < 16u; each++) { atomicStore(&slots[own_slots[each]], words[each]); }
    workgroupBarrier();
    var taken: Words;
    for (var each = 0u; each < 16u; each++) { taken[each] = atomicLoad(&slots[local + each * GROUP_SIZE]); }
    return taken;
}

// The team's earlier keys with the same digit. The counter's bits may be undone while the next are set.
fn rank_in_team(counter: u32, lane: u32) -> u32 {
    atomicAdd(&slots[counter], 1u << lane);
    workgroupBarrier();
    let seen = atomicLoad(&slots[counter]);
    workgroupBarrier();
    let peers = seen & 0xffffu;
    let earlier = countOneBits(peers & ((1u << lane) - 1u));
    if earlier == 0u { atomicAdd(&slots[counter], (countOneBits(peers) << 16u) - peers); }
    return (seen >> 16u) + earlier;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    // A piece that is read first is one that the count read last.
    let piece = piece_at(wycl_params.lines.first_group + wycl_params.grid.groups - 1u - wycl_private_group(id));
    if piece.begin == piece.end { return; }
    let first_digit = OWN_DIGITS * local;

    // Find where the piece's first key of each digit goes.
    var next_places: array<u32, OWN_DIGITS>;
    var in_line = 0u;
    for (var each = 0u; each < OWN_DIGITS; each++) {
        let found = counts_of(piece, first_digit + each);
        next_places[each] = in_line + found.before;
        in_line += found.total;
    }
    let smaller_in_line = sum_over_group(local, in_line).before;

    for (var start = piece.begin; start < piece.end; start += TILE) {
        let first = start + local / 16u * 256u + local % 16u;
        var values: Words;
        if VALUES > 0u {
            for (var each = 0u; each < 16u; each++) { values[each] = value_at(piece.line, first + 16u * each); }
        }
        var lows: Words;
        var highs: Words;
        for (var each = 0u; each < 16u; each++) {
            let bits = bits_of(element_at(piece.line, first + 16u * each));
            lows[each] = bits.lo;
            highs[each] = bits.hi;
            // No other invocation reads this slot in an exchange.
            atomicStore(&slots[local + each * GROUP_SIZE], 0u);
        }
        workgroupBarrier();

        // Rank the keys. Those past the end get the last digit, and so the last slots.
        var own_slots: Words;
        for (var each = 0u; each < 16u; each++) {
            let digit = select(DIGITS - 1u, digit_of(Bits(lows[each], highs[each])), first + 16u * each < piece.end);
            let counter = local / 16u * DIGITS + digit;
            own_slots[each] = (counter << 16u) + rank_in_team(counter, local % 16u);
        }
        workgroupBarrier();

        // Turn each counter into the slot of its team's first key with that digit.
        var in_tile = 0u;
        for (var each = 0u; each < OWN_DIGITS; each++) {
            for (var each_team = 0u; each_team < TEAMS; each_team++) {
                in_tile += atomicLoad(&slots[each_team * DIGITS + first_digit + each]) >> 16u;
            }
        }
        var slot = sum_over_group(local, in_tile).before;
        for (var each = 0u; each < OWN_DIGITS; each++) {
            let first_slot = slot;
            for (var each_team = 0u; each_team < TEAMS; each_team++) {
                let counter = each_team * DIGITS + first_digit + each;
                let count = atomicLoad(&slots[counter]) >> 16u;
                atomicStore(&slots[counter], slot);
                slot += count;
            }
            shifts[first_digit + each] = smaller_in_line + next_places[each] - first_slot;
            next_places[each] += slot - first_slot;
        }
        workgroupBarrier();
        for (var each = 0u; each < 16u; each++) {
            own_slots[each] = atomicLoad(&slots[own_slots[each] >> 16u]) + (own_slots[each] & 0xffffu);
        }

        // Write the keys in their order, and then the values.
        lows = exchange(local, lows, own_slots);
        if KEY_BITS > 32u { highs = exchange(local, highs, own_slots); }
        var places: Words;
        for (var each = 0u; each < 16u; each++) {
            let bits = Bits(lows[each], highs[each]);
            places[each] = shifts[digit_of(bits)] + local + each * GROUP_SIZE;
            if WRITES_KEYS {
                if start + local + each * GROUP_SIZE < piece.end { write_key(piece.line, places[each], bits); }
            }
        }
        if VALUES > 0u {
            values = exchange(local, values, own_slots);
            for (var each = 0u; each < 16u; each++) {
                if start + local + each * GROUP_SIZE < piece.end { write_value(piece.line, places[each], values[each]); }
            }
        }
    }
}
