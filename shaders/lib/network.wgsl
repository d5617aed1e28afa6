// Sorts short lines in workgroup memory, by a bitonic network. Each line is padded to a power of two, of at
// least 8 entries, and has a team with an invocation for every 8.

const GROUP_SIZE = SLOTS / 8u;

// An invocation's team among those of its workgroup, and its place in that team.
struct Member { team: u32, lane: u32 }

var<private> own: array<Entry, 8>;

fn lanes() -> u32 { return 1u << wycl_params.lines.lane_bits; }
fn teams() -> u32 { return GROUP_SIZE >> wycl_params.lines.lane_bits; }

// Neighbouring invocations get neighbouring memory.
fn member_at(local: u32) -> Member {
    if wycl_params.lines.are_columns != 0u { return Member(local & (teams() - 1u), local / teams()); }
    return Member(local >> wycl_params.lines.lane_bits, local & (lanes() - 1u));
}

// The slot of the workgroup's `n`th entry. Each round's neighbours then use different memory banks.
fn slot_of(n: u32) -> u32 { return n ^ ((n >> 3u) & 31u); }

// Entry `n` of a team's line, once it is sorted.
fn sorted(team: u32, n: u32) -> Entry { return held(slot_of(8u * lanes() * team + n)); }

fn order(front: u32, back: u32) {
    let a = own[front];
    let b = own[back];
    let swaps = precedes(b, a);
    own[front] = select_entry(a, b, swaps);
    own[back] = select_entry(b, a, swaps);
}

// Batcher's 19 comparisons.
fn sort_own() {
    order(0u, 1u); order(2u, 3u); order(4u, 5u); order(6u, 7u);
    order(0u, 2u); order(1u, 3u); order(4u, 6u); order(5u, 7u);
    order(1u, 2u); order(5u, 6u);
    order(0u, 4u); order(1u, 5u); order(2u, 6u); order(3u, 7u);
    order(2u, 4u); order(3u, 5u);
    order(1u, 2u); order(3u, 4u); order(5u, 6u);
}

// The slot of the first of an invocation's entries, which lie 2^`gap_bits` apart. Runs of 2^`run_bits` entries
// are to rise and fall in turn, and where one falls, the invocation takes its entries backwards.
fn first_slot(invocation: u32, gap_bits: u32, run_bits: u32) -> u32 {
    let first = ((invocation >> gap_bits) << (gap_bits + 3u)) | (invocation & ((1u << gap_bits) - 1u));
    let falls = ((first & (8u * lanes() - 1u)) >> run_bits) & 1u;
    return slot_of(first ^ ((7u * falls) << gap_bits));
}

// Sorts each team's line. Each invocation has put any 8 of its line's entries in `own`.
fn sort_lines(local: u32, member: Member) {
    sort_own();
    let first = first_slot(member.team * lanes() + member.lane, 0u, 3u);
    for (var each = 0u; each < 8u; each++) { hold(first ^ each, own[each]); }
    workgroupBarrier();

    // Merge runs of twice the length each time. A round compares across up to three bits of the places.
    for (var run_bits = 4u; run_bits <= wycl_params.lines.lane_bits + 3u; run_bits++) {
        for (var bits_left = run_bits; bits_left > 0u; bits_left -= min(bits_left, 3u)) {
            let gap_bits = max(bits_left, 3u) - 3u;
            let start = first_slot(local, gap_bits, run_bits);
            for (var each = 0u; each < 8u; each++) { own[each] = held(start ^ slot_of(each << gap_bits)); }
            if bits_left > 2u { order(0u, 4u); order(1u, 5u); order(2u, 6u); order(3u, 7u); }
            if bits_left > 1u { order(0u, 2u); order(1u, 3u); order(4u, 6u); order(5u, 7u); }
            order(0u, 1u); order(2u, 3u); order(4u, 5u); order(6u, 7u);
            for (var each = 0u; each < 8u; each++) { hold(start ^ slot_of(each << gap_bits), own[each]); }
            workgroupBarrier();
        }
    }
}
