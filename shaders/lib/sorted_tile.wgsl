// Puts a tile of a radix sort in order in workgroup memory, so that neighbouring invocations write to neighbouring places.
//
// A team loads TEAM_SIZE * SHARE adjacent pairs and ranks them, TEAM_SIZE at a time. It has a counter for each digit, whose
// low half counts its keys so far. The kernel declares `rank_in_team(counter, lane)` and `team_barrier()`.
//
// Uses: lib/moved_pairs, lib/group_scan

// Both are powers of two, and there are at least two teams.
const TEAMS: u32 = 16;
const TEAM_SIZE: u32 = 16;
const SHARE: u32 = 20;
const GROUP_SIZE = TEAMS * TEAM_SIZE;
const TILE = SHARE * GROUP_SIZE;
const COPY_DEPTH = 5u;
// The adjacent digits that an invocation keeps the books of, and the invocations that do.
const OWN_DIGITS: u32 = 1;
const KEEPERS = DIGITS / OWN_DIGITS;

// First the teams' counters. Then one word of each pair at a time, and after the tile a word for each digit.
var<workgroup> slots: array<atomic<u32>, max(TEAMS * DIGITS, TILE + DIGITS)>;

var<private> pairs: array<Pair, SHARE>;
// For each pair, first its counter and its rank in the team, and then its slot in the ordered tile.
var<private> own_slots: array<u32, SHARE>;

// A number for each of an invocation's digits.
alias ByDigit = array<u32, OWN_DIGITS>;

// The team's earlier keys with the same digit. Each lane adds its bit to the counter's high half, which is never cleared.
fn rank_by_counters(counter: u32, lane: u32) -> u32 {
    let before = atomicLoad(&slots[counter]);
    team_barrier();
    atomicAdd(&slots[counter], 1u + (0x10000u << lane));
    team_barrier();
    let peers = (atomicLoad(&slots[counter]) - before) >> 16u;
    return (before & 0xffffu) + countOneBits(peers & ((1u << lane) - 1u));
}

fn count_in_team(team: u32, digit: u32) -> u32 { return atomicLoad(&slots[team * DIGITS + digit]) & 0xffffu; }

// Loads and ranks the tile from `start`, and returns its counts. Keys past the `end` get the last digit, and so the last slots.
fn rank_tile(local: u32, line: Line, start: u32, end: u32, place: u32) -> ByDigit {
    let first = start + local / TEAM_SIZE * TEAM_SIZE * SHARE + local % TEAM_SIZE;
    for (var each = 0u; each < SHARE; each++) { pairs[each] = pair_at(line, first + each * TEAM_SIZE); }
    for (var each = 0u; each < DIGITS / TEAM_SIZE; each++) { atomicStore(&slots[local + each * GROUP_SIZE], 0u); }
    workgroupBarrier();

    for (var each = 0u; each < SHARE; each++) {
        let digit = select(DIGITS - 1u, digit_of(pairs[each].bits, place), first + each * TEAM_SIZE < end);
        let counter = local / TEAM_SIZE * DIGITS + digit;
        own_slots[each] = (counter << 16u) + rank_in_team(counter, local % TEAM_SIZE);
    }
    workgroupBarrier();

    var in_tile: ByDigit;
    if local < KEEPERS {
        for (var each = 0u; each < OWN_DIGITS; each++) {
            for (var each_team = 0u; each_team < TEAMS; each_team++) { in_tile[each] += count_in_team(each_team, OWN_DIGITS * local + each); }
        }
    }
    return in_tile;
}

// The scan over the digits adds their counts in the tile and in the line. It borrows two counters from each keeper.
alias Total = vec2<u32>;
const SCAN_LEN = KEEPERS;
const SCANS = 1u;
const FAN = 16u;
const UNROLLS = true;

fn no_total() -> Total { return vec2(0u); }
fn joined(a: Total, b: Total) -> Total { return a + b; }

fn get_total(own: u32, step: u32) -> Total {
    return vec2(atomicLoad(&slots[(own + step) * OWN_DIGITS]), atomicLoad(&slots[(own + step) * OWN_DIGITS + DIGITS]));
}

fn set_total(own: u32, step: u32, total: Total) {
    atomicStore(&slots[(own + step) * OWN_DIGITS], total.x);
    atomicStore(&slots[(own + step) * OWN_DIGITS + DIGITS], total.y);
}

// Turns each counter into the slot of its team's first key with that digit. For each digit, it returns what takes a slot of
// the ordered tile to its place in the line, if no earlier tile has that digit.
fn start_teams(local: u32, in_tile: ByDigit, in_line: ByDigit) -> ByDigit {
    var borrowed = no_total();
    if local < KEEPERS {
        var own = no_total();
        for (var each = 0u; each < OWN_DIGITS; each++) { own += vec2(in_tile[each], in_line[each]); }
        borrowed = get_total(local, 0u);
        set_total(local, 0u, own);
    }
    scan_totals(local);
    var smaller = total_before(local % KEEPERS);
    workgroupBarrier();

    var shifts: ByDigit;
    if local < KEEPERS {
        set_total(local, 0u, borrowed);
        for (var each = 0u; each < OWN_DIGITS; each++) {
            shifts[each] = smaller.y - smaller.x;
            smaller.y += in_line[each];
            for (var each_team = 0u; each_team < TEAMS; each_team++) {
                let count = count_in_team(each_team, OWN_DIGITS * local + each);
                atomicStore(&slots[each_team * DIGITS + OWN_DIGITS * local + each], smaller.x);
                smaller.x += count;
            }
        }
    }
    workgroupBarrier();
    return shifts;
}

// Puts each of `words` in its slot, and gives the invocation every GROUP_SIZE-th slot.
fn exchange(local: u32, words: array<u32, SHARE>) -> array<u32, SHARE> {
    workgroupBarrier();
    for (var each = 0u; each < SHARE; each++) { atomicStore(&slots[own_slots[each]], words[each]); }
    workgroupBarrier();
    var taken: array<u32, SHARE>;
    for (var each = 0u; each < SHARE; each++) { taken[each] = atomicLoad(&slots[local + each * GROUP_SIZE]); }
    return taken;
}

// Gives the invocation every GROUP_SIZE-th pair of the ordered tile.
fn order_tile(local: u32) {
    var lows: array<u32, SHARE>;
    var highs: array<u32, SHARE>;
    var values: array<u32, SHARE>;
    for (var each = 0u; each < SHARE; each++) {
        own_slots[each] = atomicLoad(&slots[own_slots[each] >> 16u]) + (own_slots[each] & 0xffffu);
        lows[each] = pairs[each].bits.lo;
        highs[each] = pairs[each].bits.hi;
        values[each] = pairs[each].value;
    }
    lows = exchange(local, lows);
    if KEY_BITS > 32u { highs = exchange(local, highs); }
    if MOVES_VALUES { values = exchange(local, values); }
    for (var each = 0u; each < SHARE; each++) { pairs[each] = Pair(Bits(lows[each], highs[each]), values[each]); }
}

// Writes the first `count` pairs of the ordered tile, where `earlier` tiles have so many keys of each digit.
fn write_tile(local: u32, line: Line, count: u32, place: u32, shifts: ByDigit, earlier: ByDigit) {
    if local < KEEPERS {
        for (var each = 0u; each < OWN_DIGITS; each++) { atomicStore(&slots[TILE + OWN_DIGITS * local + each], shifts[each] + earlier[each]); }
    }
    workgroupBarrier();
    for (var each = 0u; each < SHARE; each++) {
        let slot = local + each * GROUP_SIZE;
        let shift = atomicLoad(&slots[TILE + digit_of(pairs[each].bits, place)]);
        if slot < count { write_pair(line, shift + slot, pairs[each]); }
    }
}
