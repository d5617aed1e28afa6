// Folds elements into cells by integer atomics, whose order makes no difference. Each group of each line has a cell
// of some words. A workgroup takes one piece of some lines, and folds it in workgroup memory first.
//
// There a slot holds one group's cell several times, for the workgroup's lines and as copies of each, so that
// neighbours seldom meet. The first words of all cells lie together, then all second words, and so on, which spreads
// them over all memory banks. Where the groups are too many, a slot goes to one that comes up twice in a sample of the
// piece, and the others are folded straight into the binding `cells`. A common group thus never holds up the whole device.
//
// A kernel has a `Cells` among its parameters, as `cells`. It declares the functions that `fold_piece` calls.

const GROUP_SIZE: u32 = 256;
// The words of workgroup memory, and those of a cell there. Where slots are shared, the last word is the owner.
const LOCAL_WORDS: u32 = 4096;
const SLOT_WORDS: u32 = 2;
const SHARES_SLOTS: bool = true;
// The runs that an invocation has in flight. With 0, a plain loop takes one element at a time.
const DEPTH: u32 = 4;
// Whether `likely_group` is ever unsure. DEPTH × RUN is then at most 32.
const MAY_BE_UNSURE: bool = true;

const NO_GROUP = 0xffffffffu;

// If the element does not count, `group` is still some group. If it `is_unsure`, it does not count yet, and `exact_group` decides.
struct Likely { group: u32, counts: bool, is_unsure: bool }

struct Cells {
    group_count: u32,
    // A power of two, if they are shared.
    slots: u32,
    // A workgroup's lines, the copies of each, and the product of the two.
    teams: u32,
    copies: u32,
    side: u32,
    piece_len: u32,
    // In words of the binding.
    group_stride: u32,
    line_stride: u32,
}

// The first word of a cell, in workgroup memory or in the binding.
struct Place { start: u32, is_local: bool }

// An invocation's line, its place among those that share the line, and its copy's place in each slot.
struct Worker { line: Line, lane: u32, lanes: u32, column: u32 }

var<workgroup> local_cells: array<atomic<u32>, LOCAL_WORDS>;

fn local_word(place: Place, n: u32) -> u32 { return place.start + n * (wycl_params.cells.slots * wycl_params.cells.side); }

fn word_at(place: Place, n: u32) -> u32 {
    if place.is_local { return atomicLoad(&local_cells[local_word(place, n)]); }
    return atomicLoad(&cells[place.start + n]);
}

// Adds one word of a longer number, and returns the carry. In workgroup memory a test would cost more than adding 0,
// unless the word `is_mostly_zero`.
fn add_word(place: Place, n: u32, word: u32, carry: u32, is_mostly_zero: bool) -> u32 {
    let addend = word + carry;
    var old = 0u;
    if addend != 0u || (place.is_local && !is_mostly_zero) {
        if place.is_local { old = atomicAdd(&local_cells[local_word(place, n)], addend); } else { old = atomicAdd(&cells[place.start + n], addend); }
    }
    return u32(addend < word) + u32(old + addend < addend);
}

// In the binding, looking first is cheaper, since most words change nothing.
fn max_word(place: Place, n: u32, word: u32) {
    if place.is_local { atomicMax(&local_cells[local_word(place, n)], word); } else if word > word_at(place, n) { atomicMax(&cells[place.start + n], word); }
}

fn or_word(place: Place, n: u32, word: u32) {
    if place.is_local { atomicOr(&local_cells[local_word(place, n)], word); } else if (word & ~word_at(place, n)) != 0u { atomicOr(&cells[place.start + n], word); }
}

fn xor_word(place: Place, n: u32, word: u32) {
    if place.is_local { atomicXor(&local_cells[local_word(place, n)], word); } else if word != 0u { atomicXor(&cells[place.start + n], word); }
}

fn local_place(slot: u32, column: u32) -> Place { return Place(slot * wycl_params.cells.side + column, true); }

fn global_place(line: Line, group: u32) -> Place {
    return Place(group * wycl_params.cells.group_stride + line.number * wycl_params.cells.line_stride, false);
}

fn shared_slot(group: u32) -> u32 { return ((group * 0x9e3779b1u) >> 16u) & (wycl_params.cells.slots - 1u); }

// The group that has the slot. Owners are kept as complements, so that a cleared slot has NO_GROUP.
fn owner_of(slot: u32, column: u32) -> u32 {
    if SHARES_SLOTS { return ~word_at(local_place(slot, column), SLOT_WORDS - 1u); } else { return slot; }
}

fn place_of(worker: Worker, group: u32) -> Place {
    if SHARES_SLOTS {
        let is_owner = owner_of(shared_slot(group), worker.column) == group;
        return Place(select(global_place(worker.line, group).start, local_place(shared_slot(group), worker.column).start, is_owner), is_owner);
    } else {
        return local_place(group, worker.column);
    }
}

fn fold_exactly(worker: Worker, tag: u32) {
    let element = element_within(worker.line, tag);
    let group = exact_group(element, tag);
    if group < wycl_params.cells.group_count { fold_element(place_of(worker, group), element, true); }
}

// DEPTH runs, which lie a run for each lane apart.
alias Turn = array<Run, max(DEPTH, 1u)>;

fn cursor_in_turn(worker: Worker, first: u32, run: u32) -> Cursor {
    return step_to(worker.line.start, first + run * RUN * worker.lanes - wycl_params.lines.first);
}

fn load_turn(worker: Worker, first: u32) -> Turn {
    var runs: Turn;
    for (var each = 0u; each < DEPTH; each++) { runs[each] = load_run(cursor_in_turn(worker, first, each)); }
    return runs;
}

fn fold_turn(worker: Worker, runs: Turn, first: u32) {
    var unsure = 0u;
    for (var each = 0u; each < DEPTH; each++) {
        let elements = unpack(runs[each], cursor_in_turn(worker, first, each));
        for (var each_one = 0u; each_one < RUN; each_one++) {
            // What is left out is folded as nothing, which costs less than a branch.
            let found = likely_group(elements[each_one]);
            if MAY_BE_UNSURE { unsure |= select(0u, 1u << ((each * RUN + each_one) % 32u), found.is_unsure); }
            fold_element(place_of(worker, found.group), elements[each_one], found.counts);
        }
    }
    if MAY_BE_UNSURE {
        for (; unsure != 0u; unsure &= unsure - 1u) {
            let n = firstTrailingBit(unsure);
            fold_exactly(worker, first + n / RUN * RUN * worker.lanes + n % RUN);
        }
    }
}

fn fold_piece(local: u32, group: u32) {
    let sizes = wycl_params.cells;
    let lanes = GROUP_SIZE / sizes.teams;
    // Neighbouring invocations get neighbouring memory. Some may be left over.
    var team = local / lanes;
    var lane = local % lanes;
    if wycl_params.lines.are_columns != 0u {
        team = local % sizes.teams;
        lane = local / sizes.teams;
    }
    let blocks = (wycl_params.lines.count + sizes.teams - 1u) / sizes.teams;
    let first_line = group % blocks * sizes.teams;
    let worker = Worker(line_at(first_line + team), lane, lanes, team + lane % sizes.copies * sizes.teams);
    let begin = worker.line.begin + group / blocks * sizes.piece_len;
    let end = select(0u, min(begin + sizes.piece_len, worker.line.end), team < sizes.teams && lane < lanes);

    for (var word = local; word < sizes.slots * SLOT_WORDS * sizes.side; word += GROUP_SIZE) { atomicStore(&local_cells[word], 0u); }
    workgroupBarrier();
    if SHARES_SLOTS {
        for (var sample = lane; sample < min(8u * lanes, end - begin) && begin < end; sample += lanes) {
            // The samples are 8 stretches of the piece.
            let tag = begin + max(sample / lanes * ((end - begin) / 8u), sample - lane) + lane;
            let seen = exact_group(element_within(worker.line, min(tag, end - 1u)), min(tag, end - 1u));
            let place = local_place(shared_slot(seen), worker.column);
            if seen < sizes.group_count {
                if atomicExchange(&local_cells[place.start], ~seen) == ~seen { atomicStore(&local_cells[local_word(place, SLOT_WORDS - 1u)], ~seen); }
            }
        }
        workgroupBarrier();
        for (var n = local; n < sizes.slots * sizes.side; n += GROUP_SIZE) { atomicStore(&local_cells[local_place(n / sizes.side, n % sizes.side).start], 0u); }
        workgroupBarrier();
    }
    if NEEDS_OPENING {
        for (var n = local; n < sizes.slots * sizes.side; n += GROUP_SIZE) {
            let owner = owner_of(n / sizes.side, n % sizes.side);
            let line = line_at(first_line + n % sizes.teams);
            if owner != NO_GROUP { open_cell(local_place(n / sizes.side, n % sizes.side), global_place(line, owner)); }
        }
        workgroupBarrier();
    }

    var first = begin + RUN * lane;
    if DEPTH > 0u {
        // A turn is folded one trip after it is loaded, or a compiler would move each load to where it is used.
        var held: Turn;
        loop {
            if first > begin + RUN * lane { fold_turn(worker, held, first - DEPTH * RUN * lanes); }
            if first + (DEPTH - 1u) * RUN * lanes + RUN > end { break; }
            held = load_turn(worker, first);
            first += DEPTH * RUN * lanes;
        }
    }
    for (var n = 0u; first + n / RUN * RUN * lanes + n % RUN < end; n++) { fold_exactly(worker, first + n / RUN * RUN * lanes + n % RUN); }
    workgroupBarrier();

    // Fold the copies into the first, and that into the binding.
    let width = sizes.teams;
    for (var n = local; n < sizes.slots * (sizes.side - width); n += GROUP_SIZE) {
        let column = width + n % (sizes.side - width);
        fold_cell(local_place(n / (sizes.side - width), column), local_place(n / (sizes.side - width), column % width));
    }
    workgroupBarrier();
    for (var n = local; n < sizes.slots * width; n += GROUP_SIZE) {
        let owner = final_group(owner_of(n / width, n % width));
        let line = line_at(first_line + n % sizes.teams);
        if owner != NO_GROUP && line.is_there { fold_cell(local_place(n / width, n % width), global_place(line, owner)); }
    }
}
