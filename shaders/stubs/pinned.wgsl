// What a scan needs if it nests. A real shader has generated code in place of this file.

// Where it does not, this is a word that nothing uses.
alias Term = op_Acc;

// The same accumulator. Where the scan nests, no compiler can regroup the arithmetic on either side of this.
fn pinned(acc: op_Acc) -> op_Acc { return acc; }
