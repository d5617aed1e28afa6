// The binary search of all kernels. It finds the first place at which a test fails, where that holds for all
// places before it and for none after:
//
//     var span = Span(0u, count);
//     while is_open(span) { span = halved(span, keys[middle_of(span)] < sought); }
//
// The answer is then `span.low`. That takes at most 32 trips, and never tests `count` itself.

// The answer is from `low` to `high`, both included.
struct Span { low: u32, high: u32 }

fn is_open(span: Span) -> bool { return span.low < span.high; }

fn middle_of(span: Span) -> u32 { return span.low + (span.high - span.low) / 2u; }

fn halved(span: Span, middle_is_before: bool) -> Span {
    let middle = middle_of(span);
    return Span(select(span.low, middle + 1u, middle_is_before), select(middle, span.high, middle_is_before));
}
