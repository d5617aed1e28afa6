// Prelude: Item, LEN.

var<workgroup> items: array<Item, max(LEN, 1u)>;

fn len() -> u32 { return LEN; }
