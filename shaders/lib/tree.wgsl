// Joins accumulators in workgroup memory, where each has a slot. Only neighbours are joined, so
// order is kept.

const SLOTS_PER_INVOCATION: u32 = 4;
const SLOTS = SLOTS_PER_INVOCATION * GROUP_SIZE;
// Unless this is 0, a slot is so many of `slot_words`, which loops load and store as a buffer's.
const SLOT_WORDS: u32 = 64;

var<workgroup> slots: array<Shared, SLOTS + SLOTS / 32u>;
var<workgroup> slot_words: array<u32, (SLOTS + SLOTS / 32u) * SLOT_WORDS>;

// The padding spreads the tree's power-of-two strides over the memory banks.
fn padded(n: u32) -> u32 { return n + n / 32u; }

fn get_slot(n: u32) -> op_Acc {
    if SLOT_WORDS > 0u { return load_slot(padded(n) * SLOT_WORDS * 4u); } else { return from_shared(slots[padded(n)]); }
}

fn set_slot(n: u32, acc: op_Acc) {
    if SLOT_WORDS > 0u { store_slot(padded(n) * SLOT_WORDS * 4u, acc); } else { slots[padded(n)] = to_shared(acc); }
}

fn join_slots(n: u32, later: u32) {
    if SLOT_WORDS > 0u {
        set_slot(n, op_combine(get_slot(n), get_slot(later)));
    } else {
        slots[padded(n)] = to_shared(op_combine(from_shared(slots[padded(n)]), from_shared(slots[padded(later)])));
    }
}

// Joins each `lanes` slots in a row, among the first `count`, into the first of them. `lanes` is a
// power of two, or all of `count`.
fn join_lanes(local: u32, count: u32, lanes: u32) {
    if GROUP_SIZE > 1u {
        for (var span = 1u; span < lanes; span *= 2u) {
            workgroupBarrier();
            let first = local * 2u * span;
            // FXC's time doubles with each loop around a line, so there is none where one trip is enough.
            if SLOTS_PER_INVOCATION > 2u {
                for (var n = first; n + span < count; n += GROUP_SIZE * 2u * span) { join_slots(n, n + span); }
            } else if first + span < count {
                join_slots(first, first + span);
            }
        }
        workgroupBarrier();
    }
}

// Joins every invocation's `acc` into slot 0.
fn join_group(local: u32, acc: op_Acc) {
    set_slot(local, acc);
    join_lanes(local, GROUP_SIZE, GROUP_SIZE);
}
