// What a kernel can ask of an operator. A real shader has the call's operator in place of this file.

// An element of the source, an accumulator, and a result.
struct op_Value { stub: u32 }
struct op_Acc { stub: u32 }
struct op_Output { stub: u32 }

// The accumulator of no elements.
fn op_identity() -> op_Acc { return op_Acc(); }
// The accumulator of one element.
fn op_lift(value: op_Value, index: wycl_u64) -> op_Acc { return op_Acc(); }
// The accumulator of four elements, where `values[n]` has the index `index + n * step`.
fn op_lift_four(values: array<op_Value, 4>, index: wycl_u64, step: u32) -> op_Acc { return op_Acc(); }
// The same for two runs of eight, whose indices are `leap` apart. Only some operators have it.
fn op_lift_sixteen(values: array<op_Value, 16>, index: wycl_u64, step: u32, leap: u32) -> op_Acc { return op_Acc(); }
// The accumulator of the elements of `acc` and one more. Only some operators have it, and all of those commute.
fn op_absorb(acc: op_Acc, value: op_Value) -> op_Acc { return op_Acc(); }
// The accumulator of the elements of `a`, and then those of `b`.
fn op_combine(a: op_Acc, b: op_Acc) -> op_Acc { return op_Acc(); }
fn op_finish(acc: op_Acc) -> op_Output { return op_Output(); }
// The accumulator that stands for an initial result. Only operators that take `init` have it.
fn op_seed(init: op_Output) -> op_Acc { return op_Acc(); }

// An accumulator as workgroup memory holds it, which is with no bool in it.
struct Shared { stub: u32 }

fn to_shared(acc: op_Acc) -> Shared { return Shared(); }
fn from_shared(held: Shared) -> op_Acc { return op_Acc(); }
// The accumulator at a byte address of a tree's `slot_words`, where the tree has those.
fn load_slot(address: u32) -> op_Acc { return op_Acc(); }
fn store_slot(address: u32, acc: op_Acc) {}
