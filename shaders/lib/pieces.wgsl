// What the kernels of scans that never wait have in common.
//
// A line is the elements of one running fold: a row, a column, or all of the data. It is cut into pieces, and a workgroup
// takes one piece of TEAMS consecutive lines, a tile at a time. A line may also start afresh at heads, which is how one
// line stands for many short rows, or for segments.
//
// A line of several pieces takes two passes. The first LEAVES_TOTALS, one for each piece. In the second, each piece
// starts from the total of all before it.
//
// Uses: lib/cursor, lib/scan_lanes, lib/heads, lib/totals, stubs/source, stubs/length, stubs/store

const LEAVES_TOTALS: bool = false;
// Whether a second pass folds the earlier totals for itself, or reads them as `scan/spans.wgsl` left them.
const FOLDS_TOTALS: bool = true;
const READS_SPANS: bool = false;
// Whether the lines may have begun in earlier boxes.
const CONTINUES: bool = false;
// The terms on the way into a piece.
const PIECE_TERMS = 2u * u32(CONTINUES) + SPAN_LEVELS * u32(READS_SPANS) + (SCAN_LEVELS + 1u) * u32(FOLDS_TOTALS);

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    offsets: Offsets,
    heads: Heads,
    totals: Totals,
    // The workgroups of each piece, and the elements in a line and in a piece.
    blocks: u32,
    len: u32,
    piece_len: u32,
    // 1 if a result leaves out its own element.
    is_exclusive: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

// Piece `number` has the elements from `begin` up to `end`. It is the same for a whole workgroup.
struct Piece { number: u32, block: u32, begin: u32, end: u32 }

fn piece_of(given: u32) -> Piece {
    begin_walk();
    var group = given;
    // A second pass starts where the first ended, which may still be in the cache.
    if FOLDS_TOTALS || READS_SPANS { group = wycl_params.grid.groups - 1u - given; }
    let number = group / wycl_params.blocks;
    var begin = number * wycl_params.piece_len;
    let end = min(begin + wycl_params.piece_len, cut_to_length(wycl_params.len));
    if LEAVES_TOTALS { begin = last_tile_with_a_head(begin, end); }
    return Piece(number, group - number * wycl_params.blocks, begin, end);
}

// A team's line. Past the last one, a team repeats that and `writes` nothing.
struct Line { number: u32, start: Cursor, writes: bool }

fn line_of(piece: Piece, local: u32) -> Line {
    let own = piece.block * TEAMS + local % TEAMS;
    let number = min(own, wycl_params.totals.lines - 1u);
    return Line(number, locate_result(number), own == number);
}

// Each lane folds some adjacent totals, of which it loads four at once.
fn fold_totals(local: u32, line: u32, piece: u32) -> Running {
    // Terms must be grouped alike for all pieces.
    let share = (select(piece, wycl_params.totals.pieces, NESTS) + LANES - 1u) / LANES;
    let end = min((local / TEAMS + 1u) * share, piece);
    var total = no_total();
    for (var first = local / TEAMS * share; first < end; first += 4u) {
        var four: array<Total, 4>;
        for (var each = 0u; each < 4u; each++) { four[each] = load_total(FIRST_PIECE + first + each, line, first + each < end); }
        for (var each = 0u; each < 4u; each++) { total = joined(total, four[each]); }
    }
    scan_lanes(local, total);
    if NESTS {
        // The lane among whose totals this piece lies puts its own back.
        let owner = piece / share * TEAMS + local % TEAMS;
        if local == owner { set_total(local, 0u, total); }
        barrier();
        return entered_after(into_lane(running_from(op_identity()), owner), get_total(owner, 0u));
    } else {
        return running_from(total_of_all(local).acc);
    }
}

// Goes from the start of a line into its piece.
fn into_piece(local: u32, line: u32, piece: Piece) -> Running {
    var running = running_from(op_identity());
    if CONTINUES {
        for (var each = 0u; each < FIRST_PIECE; each++) { running = entered_after(running, earlier_boxes(each, line)); }
    }
    if READS_SPANS {
        for (var nth = 0u; nth < SPAN_LEVELS; nth++) {
            running = entered_after(running, earlier_in_span(piece.number, line, SPAN_LEVELS - 1u - nth));
        }
    } else if FOLDS_TOTALS {
        running = fold_totals(local, line, select(0u, piece.number, piece.begin < piece.end));
    }
    return running;
}

// In a first pass, the first lane of each team stores its piece's total.
fn leave_total(local: u32, line: Line, piece: Piece, total: Total) {
    if LEAVES_TOTALS {
        if line.writes && local < TEAMS { store_total(FIRST_PIECE + piece.number, line.number, total); }
    }
}
