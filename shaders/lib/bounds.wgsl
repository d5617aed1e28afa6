// Searches the offsets of segments.

// How many of the first `count` offsets are at most `tag`. For a tag within a segment, that is one more than the
// segment's number.
fn bounds_up_to(tag: u32, count: u32) -> u32 {
    var low = 0u;
    var high = count;
    while low < high {
        let middle = (low + high) / 2u;
        if bound(middle) <= tag { low = middle + 1u; } else { high = middle; }
    }
    return low;
}
