// The operator that a kernel walks a row with when the real one, `binned_`, has bins: lifting
// an element tallies it, and there is nothing to accumulate.
//
// Prelude: Value.

alias Acc = bool;

fn identity() -> Acc { return false; }
fn combine(a: Acc, b: Acc) -> Acc { return false; }

fn lift(value: Value, index: wycl_u64) -> Acc {
    binned_tally(value);
    return false;
}
