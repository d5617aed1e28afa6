// A tile of one line, which a workgroup holds in registers.
//
// An invocation loads every GROUP_SIZE-th run of the tile, so that neighbours load adjacent memory. Only the runs'
// totals pass through workgroup memory. There each invocation has a share of RUNS adjacent ones. The workgroup is one
// team, so TEAMS is 1 and LANES is GROUP_SIZE.
//
// Uses: lib/cursor, lib/runs, lib/scan_lanes, stubs/source, stubs/length

// The runs that an invocation loads, and those of its share: a power of two.
const RUNS: u32 = 8;
const SHARE = RUNS * RUN;
const TILE = GROUP_SIZE * SHARE;
// The terms on the way from the start of a tile into a run.
const TILE_TERMS = 2u + SCAN_LEVELS;

var<private> held: array<Run, RUNS>;
// Each run of the tile has its total here, and later what lies before it.
var<workgroup> run_totals: array<Shared, GROUP_SIZE * RUNS + GROUP_SIZE * RUNS / 32u>;

// An invocation's view of the tile from element `first`. `end` is where the line's last whole run ends.
struct Tile { local: u32, start: Cursor, first: u32, end: u32 }

fn run_start(tile: Tile, n: u32) -> u32 { return tile.first + (tile.local + n * GROUP_SIZE) * RUN; }

fn has_run(tile: Tile, n: u32) -> bool { return run_start(tile, n) < tile.end; }

// Past the last run, loads repeat that one.
fn load_tile(tile: Tile) {
    for (var each = 0u; each < RUNS; each++) { held[each] = run_at(tile.start, min(run_start(tile, each), tile.end - RUN)); }
}

fn set_run_total(tile: Tile, n: u32, acc: op_Acc) { run_totals[padded(tile.local, n * GROUP_SIZE)] = to_shared(acc); }

// The bits for run n, out of a word with one for each element of several.
fn bits_of_run(bits: u32, n: u32) -> u32 { return (bits >> (n * RUN % 32u)) & ((1u << RUN) - 1u); }

// Adds the totals of a share to `start`. If it `swaps`, it leaves what came before each in its place.
fn rake(local: u32, heads: u32, start: Total, swaps: bool) -> Total {
    var total = start;
    for (var each = 0u; each < RUNS; each++) {
        let place = padded(local * RUNS, each);
        let own = Total(from_shared(run_totals[place]), bits_of_run(heads, each) != 0u);
        if swaps { run_totals[place] = to_shared(total.acc); }
        total = joined(total, own);
    }
    return total;
}

// Scans the shares' totals, and returns that of the tile. `heads` has a bit for each element of the share.
fn scan_shares(local: u32, heads: u32) -> Total {
    barrier();
    scan_lanes(local, rake(local, heads, no_total(), NESTS));
    return total_of_all(local);
}

// Readies `into_run` for a tile that starts at `start`.
fn spread(local: u32, heads: u32, start: Running) {
    if !NESTS {
        rake(local, heads, into_lane(start, local).own, true);
        barrier();
    }
}

// Goes from the `start` of the tile into the invocation's run n, where a head earlier in that run's share `cuts` it.
fn into_run(tile: Tile, n: u32, start: Running, cuts: bool) -> Running {
    let before = from_shared(run_totals[padded(tile.local, n * GROUP_SIZE)]);
    if NESTS {
        let owner = tile.local / RUNS + n * GROUP_SIZE / RUNS;
        return entered_after(into_lane(entered(start), owner), Total(before, cuts));
    } else {
        return running_from(before);
    }
}
