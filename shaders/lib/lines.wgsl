// Finds the lines that are ordered or grouped, each by itself: all of a source, its lines along some axes, or its
// segments. A kernel has a `Lines` among its parameters, as `lines`. A cursor's `output` numbers its line.
//
// An element's tag is its place in its line, or for a segment its place in the source. A dispatch has one
// box of the source, which may hold only some of the lines, and only a stretch of each.

const HAS_SEGMENTS: bool = true;
// The elements that one load takes, in a kernel that loads runs.
const RUN: u32 = 4;
// The tag of an element that is not there.
const NO_TAG = 0xffffffffu;

struct Lines {
    // The workgroups that earlier dispatches had.
    first_group: u32,
    // The box's lines, the tag at which it starts, and its elements in each line.
    count: u32,
    first: u32,
    len: u32,
    // 1 if a length on the device says how many lines there are.
    are_limited: u32,
    // 1 if neighbouring lines lie closer together in memory than a line's elements do.
    are_columns: u32,
    // In a kernel with teams, each has 2 to this power of invocations.
    lane_bits: u32,
    // The results of each line, or 0 for as many as it has elements.
    wanted: u32,
}

// The box has its elements with the tags from `begin` up to `end`. If it is not `is_there`, it gets no results.
struct Line { start: Cursor, number: u32, begin: u32, end: u32, is_there: bool }

fn is_spare(id: vec3<u32>) -> bool { return wycl_private_group(id) >= wycl_params.grid.groups; }

fn group_of(id: vec3<u32>) -> u32 { return wycl_params.lines.first_group + wycl_private_group(id); }

// Line `n` of the box. One past the last is empty.
fn line_at(n: u32) -> Line {
    let lines = wycl_params.lines;
    let within = min(n, lines.count - 1u);
    var line = Line(axis(ORIGIN), within, lines.first, lines.first, n < lines.count);
    if !HAS_SEGMENTS {
        line.start = locate_result(within);
        line.number = line.start.output;
    }
    line.end += select(0u, live_len(line.start, lines.len), line.is_there);
    if HAS_LENGTH { line.is_there = line.is_there && (lines.are_limited == 0u || is_live(line.start)); }
    if HAS_SEGMENTS {
        line.begin = max(line.begin, bound(within));
        line.end = max(line.begin, min(line.end, bound(within + 1u)));
    }
    return line;
}

// The box must have this element.
fn element_within(line: Line, tag: u32) -> op_Value { return load(step_to(line.start, tag - wycl_params.lines.first)); }

// Where the box has no such element, this gives another.
fn element_at(line: Line, tag: u32) -> op_Value {
    return load(step_to(line.start, min(tag - wycl_params.lines.first, wycl_params.lines.len - 1u)));
}

// The byte address of place `n` of a line, in an array that has a row for each line. `table` is the array's
// start, the stride of its rows, and the stride within a row.
fn address_in(table: vec3<u32>, line: Line, n: u32) -> u32 { return table.x + line.number * table.y + n * table.z; }
