// Adds up one number from each invocation of a workgroup, whose size is a power of two up to 256.

// Invocations are taken in sixteens.
const SIXTEEN = min(GROUP_SIZE, 16u);

var<workgroup> addends: array<u32, GROUP_SIZE>;
var<workgroup> sums_of_sixteens: array<u32, 16>;

// Of the earlier invocations, and of all.
struct Sums { before: u32, total: u32 }

fn sum_over_group(local: u32, addend: u32) -> Sums {
    addends[local] = addend;
    workgroupBarrier();
    var sums = Sums();
    for (var each = 0u; each < 16u; each++) {
        let neighbour = addends[local - local % SIXTEEN + each % SIXTEEN];
        sums.before += select(0u, neighbour, each < local % SIXTEEN);
    }
    if local % SIXTEEN == SIXTEEN - 1u { sums_of_sixteens[local / SIXTEEN] = sums.before + addend; }
    workgroupBarrier();
    for (var each = 0u; each < 16u; each++) {
        // A `select` here would make `before` one long sum. If that is subtracted, FXC removes all barriers.
        if each == local / SIXTEEN { sums.before += sums.total; }
        sums.total += select(0u, sums_of_sixteens[each], each * SIXTEEN < GROUP_SIZE);
    }
    return sums;
}
