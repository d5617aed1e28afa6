// A real shader has generated code in place of this file, which shuffles each word.

// The accumulator of the invocation `lane` of this sub-group.
fn shuffle(acc: op_Acc, lane: u32) -> op_Acc { return acc; }
