// Searches the offsets of segments.
//
// Uses: lib/bisection

// How many of the first `count` offsets are at most `tag`. For a tag within a segment, that is one more than the
// segment's number.
fn bounds_up_to(tag: u32, count: u32) -> u32 {
    var span = Span(0u, count);
    while is_open(span) { span = halved(span, bound(middle_of(span)) <= tag); }
    return span.low;
}
