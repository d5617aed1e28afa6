// Searches the table `sorted`.
//
// Uses: lib/bisection, stubs/sorted

// The first place of `range` whose key does not go before the needle, or else its end.
fn bisect(needle: Words, range: vec2<u32>) -> u32 {
    var span = Span(range.x, range.y);
    while is_open(span) { span = halved(span, precedes(words_of(sorted_load(middle_of(span))), needle, IS_RIGHT)); }
    return span.low;
}
