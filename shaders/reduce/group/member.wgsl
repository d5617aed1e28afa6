// Remembers which member of its workgroup an invocation is.

var<private> member: u32;

fn begin(local: u32) { member = local; }
